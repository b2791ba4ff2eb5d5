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

// A vectorLoop runs one chain in each element of a YMM register.
type vectorLoop struct {
	*family
	state   [8]Op
	carried [2]Op // a XOR b, which is the next round's b XOR c
	message emit.Rows
	k       Mem
}

func generateVector(f *family) {
	TEXT(fmt.Sprintf("iterate%sAVX2x%d", f.name, 256/f.bits), 0, "func(rows *[32][32]byte, c uintptr, n int)")
	l := vectorLoop{f, [8]Op{Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7}, [2]Op{Y8, Y9}, emit.Frame(16), Mem{Base: GP64()}}
	rows, pad := emit.Pointer("rows"), emit.Rows{Base: GP64()}
	constants, n := emit.Pointer("c"), Load(Param("n"), GP64())
	chain.Iterate(rows, Mem(pad), n, l.state[:], Y10, func() {
		for i := range 16 {
			f.broadcast(f.word(constants, paddingAt+i), Y10)
			if i < 8 {
				f.broadcast(f.word(constants, keepAt+i), Y11)
				VPAND(l.state[i], Y11, Y11)
				VPOR(Y11, Y10, Y10)
				VMOVDQU(pad.At(i), l.state[i])
			}
			VMOVDQA(Y10, l.message.At(i))
		}
		VPXOR(l.state[1], l.state[2], l.carried[1])
		LEAQ(f.word(constants, roundsAt), l.k.Base)
		f.allRounds(l.k, GP64(), l.round)
		for i, r := range l.state {
			f.vadd(pad.At(i), r, r)
		}
	})
	emit.WipeAndReturn(l.message, 16)
}

func (l vectorLoop) round(t int, schedule bool) {
	a, b, d, e, f, g, h := named(l.state, t)
	ab, bc := l.carried[t%2], l.carried[1-t%2]
	w := func(i int) Mem { return l.message.At((t + i) % 16) }
	steps := slices.Concat(
		[]func(){
			func() { l.broadcast(l.word(l.k, t), Y10); l.vadd(w(0), Y10, Y10); l.vadd(Y10, h, h) },
			func() { VPXOR(f, g, Y10); VPAND(e, Y10, Y10) },
			func() { VPXOR(g, Y10, Y10); l.vadd(Y10, h, h) },
		},
		l.sigma(l.bigSigma1, false, e, Y10, Y11),
		[]func(){
			func() { l.vadd(Y10, h, h); l.vadd(h, d, d) },
			func() { VPXOR(a, b, ab); VPAND(ab, bc, bc) },
			func() { VPXOR(b, bc, bc); l.vadd(bc, h, h) },
		},
		l.sigma(l.bigSigma0, false, a, Y10, Y11),
		[]func(){func() { l.vadd(Y10, h, h) }},
	)
	if !schedule {
		emit.Interleave(steps)
		return
	}
	emit.Interleave(steps, slices.Concat(
		[]func(){func() { VMOVDQA(w(1), Y12) }},
		l.sigma(l.sigma0, true, Y12, Y13, Y14),
		[]func(){func() { l.vadd(w(0), Y13, Y15); l.vadd(w(9), Y15, Y15); VMOVDQA(w(14), Y12) }},
		l.sigma(l.sigma1, true, Y12, Y13, Y14),
		[]func(){func() { l.vadd(Y13, Y15, Y15); VMOVDQA(Y15, w(0)) }},
	))
}
