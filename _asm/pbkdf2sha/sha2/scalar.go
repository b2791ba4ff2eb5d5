package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/chain"
	"github.com/hotpath/hotpath/_asm/emit"
)

// A scalarLoop runs one chain. The rounds are in general registers, while the
// vector units compute the message schedule two words at a time.
type scalarLoop struct {
	*family
	state            [8]Op
	carried, scratch [2]Op
	message          [8]Op // laid out as the constants are
	addends          Mem   // W+K for the next sixteen rounds, likewise
	k                Mem
}

func generateScalar(f *family) {
	TEXT(fmt.Sprintf("iterate%sAVX2x1", f.name), 0, fmt.Sprintf("func(chain *[32]uint%d, c *[104]uint64, n int)", f.bits))
	// Every general register is taken, so they are chosen by hand.
	sized := func(r GPPhysical) Op {
		if f.bits == 32 {
			return r.As32()
		}
		return r
	}
	whole := [8]GPPhysical{RAX, RBX, RCX, RDX, R8, R9, R10, R11}
	l := scalarLoop{
		family: f, carried: [2]Op{sized(R12), sized(R13)}, scratch: [2]Op{sized(R14), sized(R15)},
		message: [8]Op{X0, X1, X2, X3, X4, X5, X6, X7}, addends: AllocLocal(8 * 16), k: Mem{Base: RSI},
	}
	n, left := AllocLocal(8), AllocLocal(8)
	pad, own := Mem{Base: RDI}, Mem{Base: R15}
	field := func(base Mem, word int) Mem { return base.Offset(word * f.bits / 8) }

	MOVQ(Load(Param("n"), RAX), n)
	Load(Param("chain"), own.Base)
	for i, r := range whole {
		l.state[i] = sized(r)
		f.mov(field(own, chain.U+i), l.state[i])
	}

	Label("iteration")
	MOVQ(own.Base, pad.Base)
	Label("compression")
	Load(Param("c"), l.k.Base)
	l.loadMessage(whole)
	for i, r := range l.state {
		f.mov(field(pad, i), r)
	}
	f.mov(l.state[1], l.carried[1])
	f.xor(l.state[2], l.carried[1])
	ADDQ(U32(roundsOffset), l.k.Base)
	f.allRounds(l.k, left, l.round)
	for i, r := range l.state {
		f.add(field(pad, i), r)
	}
	Load(Param("chain"), own.Base)
	CMPQ(pad.Base, own.Base)
	LEAQ(field(own, chain.Outer), pad.Base)
	JEQ(LabelRef("compression"))

	for i, r := range l.state {
		f.xor(r, field(own, chain.Sum+i))
	}
	DECQ(n)
	JNZ(LabelRef("iteration"))

	for i, r := range l.state {
		f.mov(r, field(own, chain.U+i))
	}
	for _, r := range slices.Concat(l.state[:], l.carried[:], l.scratch[:]) {
		f.xor(r, r)
	}
	emit.WipeAndReturn(emit.Rows(l.addends), 8*16/emit.RowSize)
}

// loadMessage pads the digest in the state to a block.
func (l scalarLoop) loadMessage(state [8]GPPhysical) {
	for i, pair := range l.message {
		padding := l.k.Offset(paddingOffset + 16*i)
		if i < 4 {
			VMOVQ(state[2*i], pair)
			VPINSRQ(U8(1), state[2*i+1], pair, pair)
			if l.bits == 32 {
				VPSLLQ(U8(32), pair, pair)
			}
			VPAND(l.k.Offset(keepOffset+16*i), pair, pair)
			VPOR(padding, pair, pair)
		} else {
			VMOVDQU(padding, pair)
		}
		// The first rounds cannot wait for the trip through a vector register.
		// No digest is so short that it has padding in its first pair.
		if i == 0 {
			for t := range 2 {
				l.add(l.word(l.k.Offset(roundsOffset), t), l.state[t])
				l.mov(l.state[t], l.word(l.addends, t))
			}
			continue
		}
		l.vadd(l.k.Offset(roundsOffset+16*i), pair, X8)
		VMOVDQU(X8, l.addends.Offset(16*i))
	}
}

func (l scalarLoop) round(t int, schedule bool) {
	a, b, d, e, f, g, h := named(l.state, t)
	ab, bc, x, y := l.carried[t%2], l.carried[1-t%2], l.scratch[0], l.scratch[1]
	steps := []func(){
		func() { l.add(l.word(l.addends, t), h); l.andn(g, e, ab) },
		func() { l.rorx(imm(l.bigSigma1[0]), e, x); l.rorx(imm(l.bigSigma1[1]), e, y) },
		func() { l.add(ab, h); l.mov(f, ab); l.and(e, ab) },
		func() { l.xor(y, x); l.rorx(imm(l.bigSigma1[2]), e, y) },
		func() { l.add(ab, h); l.xor(y, x) },
		func() { l.mov(a, ab); l.xor(b, ab); l.add(x, h) },
		func() { l.rorx(imm(l.bigSigma0[0]), a, x); l.rorx(imm(l.bigSigma0[1]), a, y) },
		func() { l.add(h, d); l.and(ab, bc) },
		func() { l.xor(y, x); l.rorx(imm(l.bigSigma0[2]), a, y) },
		func() { l.xor(b, bc); l.xor(y, x) },
		func() { l.add(bc, h); l.add(x, h) },
	}
	var vector []func()
	if schedule {
		vector = l.schedule(t)
	}
	emit.Interleave(steps, vector)
}

// schedule returns half the steps that move a pair of words sixteen places on:
// the first half in an even round, and the second in an odd one.
func (l scalarLoop) schedule(t int) []func() {
	pair := func(i int) Op { return l.message[(t/2+i)%8] }
	next := pair(0)
	if t%2 == 0 {
		return slices.Concat(
			[]func(){func() { VPALIGNR(U8(8), next, pair(1), X8) }},
			l.sigma(l.sigma0, true, X8, X9, X10),
			[]func(){func() { VPALIGNR(U8(8), pair(4), pair(5), X8); l.vadd(X8, next, next) }, func() { l.vadd(X9, next, next) }},
		)
	}
	return append(l.sigma(l.sigma1, true, pair(7), X9, X10),
		func() { l.vadd(X9, next, next) },
		func() { l.vadd(l.k.Offset(8*(16+t-1)), next, X8); VMOVDQU(X8, l.addends.Offset(8*(t-1))) },
	)
}
