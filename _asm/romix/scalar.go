package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A scalarLane has fourteen words of the state in general registers, and the other
// two on the stack. That leaves one register, so its pointers are on the stack too.
type scalarLane struct {
	state                             [16]Op
	input, before                     Mem // a block each
	in, mask, lastMask, out, otherOut Mem
}

var (
	pointer = Mem{Base: RAX}
	sum     = EAX
)

// generateScalar emits a kernel for one lane, for cores whose general registers have half the latency of their vectors.
func generateScalar() {
	TEXT("blockMixScalarx1", 0, "func(lanes *[3]uintptr, r int)")
	l := scalarLane{input: AllocLocal(blockSize), before: AllocLocal(blockSize)}
	free := []Op{EBX, ECX, EDX, ESI, EDI, EBP, R8L, R9L, R10L, R11L, R12L, R13L, R14L, R15L}
	for i := range l.state {
		if i == 8 || i == 10 {
			l.state[i] = AllocLocal(8)
		} else {
			l.state[i], free = free[0], free[1:]
		}
	}
	l.begin()
	Label("block")
	l.absorb()
	l.eightRounds()
	l.finishBlock()
	JLS(LabelRef("block"))

	Comment("Wipe the frame and the registers.")
	XORL(sum, sum)
	for _, word := range l.state {
		MOVL(sum, word)
	}
	PXOR(X0, X0)
	PXOR(X1, X1)
	for at := 0; at < blockSize; at += 16 {
		MOVOU(X0, l.input.Offset(at))
		MOVOU(X0, l.before.Offset(at))
	}
	RET()
}

// apply is op(from, to), through a register if both are in memory.
func apply(op func(from, to Op), from, to Op) {
	if IsMem(from) && IsMem(to) {
		MOVL(from, sum)
		from = sum
	}
	op(from, to)
}

// begin sets the pointers, and the state to the last block.
func (l *scalarLane) begin() {
	l.in, l.mask, l.lastMask, l.out, l.otherOut = AllocLocal(8), AllocLocal(8), AllocLocal(8), AllocLocal(8), AllocLocal(8)
	operands, half, last := Mem{Base: Load(Param("lanes"), RAX)}, Load(Param("r"), RBX), RCX
	in, mask, out := RSI, RDI, RDX
	SHLQ(U8(6), half)
	LEAQ(Mem{Base: half, Index: half, Scale: 1, Disp: -blockSize}, last)
	MOVQ(operands.Offset(8*inField), in)
	MOVQ(operands.Offset(8*maskField), mask)
	MOVQ(operands.Offset(8*outField), out)
	PREFETCHT0(Mem{Base: mask, Index: last, Scale: 1})
	for i := range prefetchBlocks(1) {
		PREFETCHT0(Mem{Base: mask, Disp: blockSize * i})
	}
	MOVQ(in, l.in)
	MOVQ(mask, l.mask)
	MOVQ(out, l.out)
	ADDQ(half, out)
	MOVQ(out, l.otherOut)
	ADDQ(last, in)
	ADDQ(last, mask)
	MOVQ(mask, l.lastMask)
	MOVQ(in, l.before)
	l.readInput(l.before, l.lastMask)
	for i, word := range l.state {
		apply(MOVL, l.input.Offset(4*i), word)
	}
}

// readInput sets input to the XOR of the blocks that two pointers on the stack point at.
func (l *scalarLane) readInput(in, mask Mem) {
	for at := 0; at < blockSize; at += 16 {
		MOVQ(in, pointer.Base)
		MOVOU(pointer.Offset(at), X0)
		MOVQ(mask, pointer.Base)
		MOVOU(pointer.Offset(at), X1)
		PXOR(X1, X0)
		MOVOU(X0, l.input.Offset(at))
	}
}

func (l *scalarLane) absorb() {
	l.readInput(l.in, l.mask)
	ADDQ(U32(blockSize*prefetchBlocks(1)), pointer.Base) //nolint:gosec // A few blocks.
	CMPQ(pointer.Base, l.lastMask)
	CMOVQHI(l.lastMask, pointer.Base)
	PREFETCHT0(pointer)
	for i, word := range l.state {
		apply(XORL, l.input.Offset(4*i), word)
		apply(MOVL, word, l.before.Offset(4*i))
	}
}

// eightRounds renames the words where the vector kernels shuffle them.
func (l *scalarLane) eightRounds() {
	var rows [4]*[4]Op
	for i := range rows {
		rows[i] = new([4]Op(l.state[4*i:]))
	}
	eightRounds(rows, func(dst, newer, older *[4]Op, rotation U8) {
		for i, to := range dst {
			addWords(newer[i], older[i])
			ROLL(rotation, sum)
			XORL(sum, to)
		}
	}, func(order U8, row *[4]Op) {
		from := *row
		for i := range row {
			row[i] = from[order>>(2*i)&3]
		}
	})
}

func addWords(x, y Op) {
	if IsMem(x) || IsMem(y) {
		MOVL(y, sum)
		ADDL(x, sum)
		return
	}
	// As a base these two need a displacement, which makes the addition slower.
	if x == Op(EBP) || x == Op(R13L) {
		x, y = y, x
	}
	LEAL(Mem{Base: x.(GPPhysical).As64(), Index: y.(GPPhysical).As64(), Scale: 1}, sum)
}

// finishBlock writes the output, moves the pointers on, and compares the mask's with its last.
func (l *scalarLane) finishBlock() {
	for i, word := range l.state {
		apply(ADDL, l.before.Offset(4*i), word)
	}
	MOVQ(l.out, pointer.Base)
	for i, word := range l.state {
		if IsMem(word) {
			MOVSS(word, X0)
			MOVSS(X0, pointer.Offset(4*i))
		} else {
			MOVL(word, pointer.Offset(4*i))
		}
	}
	// Even blocks go to the first half of the output, and odd ones to the second.
	ADDQ(U8(blockSize), pointer.Base)
	MOVQ(l.otherOut, X1)
	MOVQ(X1, l.out)
	MOVQ(pointer.Base, l.otherOut)
	ADDQ(U8(blockSize), l.in)
	ADDQ(U8(blockSize), l.mask)
	MOVQ(l.mask, pointer.Base)
	CMPQ(pointer.Base, l.lastMask)
}
