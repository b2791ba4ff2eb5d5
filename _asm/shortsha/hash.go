package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/emit"
)

const (
	blockSize = 64
	// maxBytes is the longest message. By then, copying it costs about what the
	// standard library's set-up does.
	maxBytes = 1024
	// maxParts bounds the time that a call spends on empty parts.
	maxParts = 1024
)

// SHA256RNDS2 takes its message words from X0, and the state as two halves.
var (
	message              = [4]VecPhysical{X1, X2, X3, X4}
	abef, cdgh           = X5, X6
	abefStart, cdghStart = X7, X8
	spare                = X9
)

// generateHash writes SHA-256 or, if outer is not nil, HMAC-SHA256 from the
// states after its two key blocks.
func generateHash(c constants) {
	TEXT("hashMessage", 0, "func(sum *[32]byte, start, outer *[8]uint32, parts *byte, count, stride int) (ok bool)")
	count, stride := Load(Param("count"), GP64()), Load(Param("stride"), GP64())
	refuseLong(count, stride)
	g := gather(c, emit.Pointer("parts"), count, stride)

	outer, before := emit.Pointer("outer"), GP64()
	MOVQ(U32(blockSize), before)
	TESTQ(outer.Base, outer.Base)
	CMOVQEQ(outer.Base, before)
	end := g.pad(before)
	loadState(emit.Pointer("start"))

	Label("block")
	loadBlock(c, g.buffer)
	Comment("Wipe the copy as it is used.")
	VPXOR(X0, X0, X0)
	for i := range message {
		VMOVDQA(X0, g.buffer.Offset(16*i))
	}
	Label("compress")
	compress(c)
	ADDQ(U8(blockSize), g.buffer.Base)
	CMPQ(g.buffer.Base, end)
	JB(LabelRef("block"))

	VSHUFPS(U8(0xbb), cdgh, abef, message[0])
	VSHUFPS(U8(0x11), cdgh, abef, message[1])
	TESTQ(outer.Base, outer.Base)
	JZ(LabelRef("done"))
	VMOVDQU(c.outerPadding, message[2])
	VMOVDQU(c.outerPadding.Offset(16), message[3])
	loadState(outer)
	XORQ(outer.Base, outer.Base)
	JMP(LabelRef("compress"))

	Label("done")
	sum := emit.Pointer("sum")
	for i, half := range message[:2] {
		VPSHUFB(c.byteSwap, half, half)
		VMOVDQU(half, sum.Offset(16*i))
	}
	wipeRegisters()
	answer(1)
}

// refuseLong returns false unless the message fits the frame.
func refuseLong(count, stride Register) {
	header, left, room := emit.Pointer("parts"), GP64(), GP64()
	MOVQ(count, left)
	MOVQ(U32(maxBytes), room)
	CMPQ(count, U32(maxParts))
	JA(LabelRef("refuse"))
	Label("measure")
	SUBQ(U8(1), left)
	JB(LabelRef("fits"))
	SUBQ(header.Offset(8), room)
	LEAQ(header.Idx(stride, 1), header.Base)
	JAE(LabelRef("measure"))
	Label("refuse")
	answer(0)
	Label("fits")
}

func answer(ok U8) {
	r := GP8()
	MOVB(ok, r)
	Store(r, Return("ok"))
	RET()
}

// generateBlock writes one compression, for HMAC's key blocks.
func generateBlock(c constants) {
	TEXT("blockSHANI", NOSPLIT, "func(state *[8]uint32, block *[64]byte)")
	state := emit.Pointer("state")
	loadState(state)
	loadBlock(c, emit.Pointer("block"))
	compress(c)
	VMOVDQU(abef, state)
	VMOVDQU(cdgh, state.Offset(16))
	wipeRegisters()
	RET()
}

func loadState(state Mem) {
	VMOVDQU(state, abef)
	VMOVDQU(state.Offset(16), cdgh)
}

func loadBlock(c constants, block Mem) {
	for i, words := range message {
		VMOVDQU(block.Offset(16*i), words)
		VPSHUFB(c.byteSwap, words, words)
	}
}

func compress(c constants) {
	VMOVDQA(abef, abefStart)
	VMOVDQA(cdgh, cdghStart)
	for group := range 16 {
		words := func(ahead int) VecPhysical { return message[(group+ahead)%4] }
		VPADDD(c.rounds.Offset(16*group), words(0), X0)
		SHA256RNDS2(X0, abef, cdgh)
		VPSHUFD(U8(0x0e), X0, X0)
		SHA256RNDS2(X0, cdgh, abef)
		if group < 12 {
			SHA256MSG1(words(1), words(0))
			VPALIGNR(U8(4), words(2), words(3), spare)
			VPADDD(spare, words(0), words(0))
			SHA256MSG2(words(3), words(0))
		}
	}
	VPADDD(abefStart, abef, abef)
	VPADDD(cdghStart, cdgh, cdgh)
}

func wipeRegisters() {
	for _, r := range append(message[:], X0, abef, cdgh, abefStart, cdghStart, spare) {
		VPXOR(r, r, r)
	}
}
