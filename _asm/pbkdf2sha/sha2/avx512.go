package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/hotpath/hotpath/_asm/chain"
	"github.com/hotpath/hotpath/_asm/emit"
)

// An avx512Loop runs one chain in each element of a YMM or ZMM register. The
// message stays in registers too.
type avx512Loop struct {
	*family
	state            [8]Op
	scratch, message []Op
	k                Mem
}

func generateAVX512(f *family, registers []Op) {
	size := emit.Size(registers[0])
	TEXT(fmt.Sprintf("iterate%sAVX512x%d", f.name, 8*size/f.bits), 0, fmt.Sprintf("func(rows *[32][%d]byte, c uintptr, n int)", size))
	l := avx512Loop{f, [8]Op(registers), registers[8:16], registers[16:], Mem{Base: GP64()}}
	rows, pad := emit.Pointer("rows"), Mem{Base: GP64()}
	constants, n := emit.Pointer("c"), Load(Param("n"), GP64())
	chain.Iterate(rows, pad, n, l.state[:], l.scratch[0], func() {
		for i, w := range l.message {
			f.broadcast(f.word(constants, paddingAt+i), w)
			if i < 8 {
				f.logicEach(emit.OrBoth, f.word(constants, keepAt+i), l.state[i], w)
				emit.Move(emit.Row(pad, i, w), l.state[i])
			}
		}
		LEAQ(f.word(constants, roundsAt), l.k.Base)
		f.allRounds(l.k, GP64(), l.round)
		for i, r := range l.state {
			f.vadd(emit.Row(pad, i, r), r, r)
		}
	})
	emit.WipeAllAndReturn(emit.Rows{}, 0)
}

// addSigma returns the steps that add a sigma of x to dst, given three registers to spare.
func (f *family) addSigma(by [3]int, small bool, x, dst Op, scratch []Op) []func() {
	return []func(){
		func() { f.vror(imm(by[0]), x, scratch[0]) },
		func() { f.vror(imm(by[1]), x, scratch[1]) },
		func() {
			if small {
				f.vshr(imm(by[2]), x, scratch[2])
			} else {
				f.vror(imm(by[2]), x, scratch[2])
			}
		},
		func() { f.logic(emit.Parity, scratch[2], scratch[1], scratch[0]) },
		func() { f.vadd(scratch[0], dst, dst) },
	}
}

func (l avx512Loop) round(t int, schedule bool) {
	a, b, d, e, f, g, h := named(l.state, t)
	c, x := l.state[(2-t)&7], l.scratch[3]
	w := func(i int) Op { return l.message[(t+i)%16] }
	l.vaddEach(l.word(l.k, t), w(0), x)
	steps := slices.Concat(
		[]func(){
			func() { l.vadd(x, h, h) },
			func() { emit.Move(e, x); l.logic(emit.Choose, g, f, x) },
			func() { l.vadd(x, h, h) },
		},
		l.addSigma(l.bigSigma1, false, e, h, l.scratch),
		[]func(){
			func() { l.vadd(h, d, d) },
			func() { emit.Move(c, x); l.logic(emit.Majority, a, b, x) },
			func() { l.vadd(x, h, h) },
		},
		l.addSigma(l.bigSigma0, false, a, h, l.scratch),
	)
	if !schedule {
		emit.Interleave(steps)
		return
	}
	emit.Interleave(steps, slices.Concat(
		[]func(){func() { l.vadd(w(9), w(0), w(0)) }},
		l.addSigma(l.sigma0, true, w(1), w(0), l.scratch[4:]),
		l.addSigma(l.sigma1, true, w(14), w(0), l.scratch[4:]),
	))
}
