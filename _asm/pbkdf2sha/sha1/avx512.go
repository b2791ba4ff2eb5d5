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
type avx512Loop struct{ state, scratch, constants, message []Op }

func generateAVX512(constants Mem, registers []Op) {
	lanes := emit.Size(registers[0]) / 4
	TEXT(fmt.Sprintf("iterate1AVX512x%d", lanes), 0, fmt.Sprintf("func(rows *[32][%d]uint32, n int)", lanes))
	l := avx512Loop{registers[:digestWords], registers[digestWords:8], registers[8:14], registers[16:]}
	rows, pad := emit.Pointer("rows"), Mem{Base: GP64()}
	n := Load(Param("n"), GP64())
	for i, r := range l.constants {
		VPBROADCASTD(constants.Offset(4*i), r)
	}
	chain.Iterate(rows, pad, n, l.state, l.scratch[0], func() {
		for i, r := range l.state {
			emit.Move(r, l.message[i])
			emit.Move(emit.Row(pad, i, r), r)
		}
		emit.Move(l.constants[4], l.message[digestWords])
		emit.Move(l.constants[5], l.message[15])
		for t := range 80 {
			l.schedule(t + lookahead)
			l.round(t)
		}
		for i, r := range l.state {
			VPADDD(emit.Row(pad, i, r), r, r)
		}
	})
	emit.WipeAllAndReturn(emit.Rows{}, 0)
}

// round is one step of FIPS 180-4, 6.1.2.
func (l avx512Loop) round(t int) {
	at := func(i int) Op { return l.state[(80+i-t)%digestWords] }
	a, b, c, d, e := at(0), at(1), at(2), at(3), at(4)
	x := l.scratch[0]
	VPADDD(l.constants[t/20], e, e)
	if !isZero(t) {
		VPADDD(l.message[t%16], e, e)
	}
	emit.Move(b, x)
	VPTERNLOGD([]Op{emit.Choose, emit.Parity, emit.Majority, emit.Parity}[t/20], d, c, x)
	VPADDD(x, e, e)
	VPROLD(U8(5), a, x)
	VPADDD(x, e, e)
	VPROLD(U8(30), b, b)
}

// schedule computes word t in place of word t-16.
func (l avx512Loop) schedule(t int) {
	if t < 16 || t >= 80 {
		return
	}
	var terms []Op
	for _, i := range slices.DeleteFunc([]int{t - 16, t - 14, t - 8, t - 3}, isZero) {
		terms = append(terms, l.message[i%16])
	}
	w := l.message[t%16]
	if len(terms) == 3 && terms[0] != w {
		emit.Move(terms[0], w)
		terms[0] = w
	}
	if len(terms)%2 == 0 {
		emit.Xor(terms[0], terms[1], w)
		terms = append([]Op{w}, terms[2:]...)
	}
	if len(terms) == 3 {
		VPTERNLOGD(emit.Parity, terms[2], terms[1], w)
	}
	VPROLD(U8(1), terms[0], w)
}
