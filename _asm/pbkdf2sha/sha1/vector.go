package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/chain"
	"github.com/hotpath/hotpath/_asm/emit"
)

// lookahead is how many rounds early a word of the schedule is computed.
const lookahead = 4

// A vectorLoop runs eight chains, one in each element of a YMM register.
type vectorLoop struct {
	state     [digestWords]Op
	message   emit.Rows
	constants Mem // the four round constants, then the two words of padding
}

func generateVector(constants Mem) {
	TEXT("iterate1AVX2x8", 0, "func(rows *[32][8]uint32, n int)")
	l := vectorLoop{[...]Op{Y0, Y1, Y2, Y3, Y4}, emit.Frame(16), constants}
	rows, pad := emit.Pointer("rows"), emit.Rows{Base: GP64()}
	n := Load(Param("n"), GP64())
	chain.Iterate(rows, Mem(pad), n, l.state[:], Y5, func() {
		for i, r := range l.state {
			VMOVDQA(r, l.word(i))
			VMOVDQU(pad.At(i), r)
		}
		for i, t := range []int{digestWords, 15} {
			VPBROADCASTD(constants.Offset(16+4*i), Y5)
			VMOVDQA(Y5, l.word(t))
		}
		for t := range 80 {
			emit.Interleave(l.round(t), l.schedule(t+lookahead))
		}
		for i, r := range l.state {
			VPADDD(pad.At(i), r, r)
		}
	})
	emit.WipeAndReturn(l.message, 16)
}

func (l vectorLoop) word(t int) Mem { return l.message.At(t % 16) }

func isZero(t int) bool { return t > digestWords && t < 15 }

// round is one step of FIPS 180-4, 6.1.2.
func (l vectorLoop) round(t int) []func() {
	at := func(i int) Op { return l.state[(80+i-t)%digestWords] }
	a, b, c, d, e := at(0), at(1), at(2), at(3), at(4)
	k, x, y := Y15, Y5, Y6
	return []func(){
		func() {
			if t%20 == 0 {
				VPBROADCASTD(l.constants.Offset(4*(t/20)), k)
			}
			VPADDD(k, e, e)
			if !isZero(t) {
				VPADDD(l.word(t), e, e)
			}
		},
		func() {
			VPXOR(c, d, x)
			switch t / 20 {
			case 0: // Ch
				VPAND(b, x, x)
				VPXOR(d, x, x)
			case 2: // Maj, as two terms that have no bit in common
				VPAND(c, d, y)
				VPADDD(y, e, e)
				VPAND(b, x, x)
			default: // Parity
				VPXOR(b, x, x)
			}
		},
		func() { VPADDD(x, e, e); VPSLLD(U8(5), a, x); VPSRLD(U8(27), a, y) },
		func() { VPOR(x, y, x); VPADDD(x, e, e) },
		func() { VPSLLD(U8(30), b, y); VPSRLD(U8(2), b, b); VPOR(y, b, b) },
	}
}

func (l vectorLoop) schedule(t int) (steps []func()) {
	if t < 16 || t >= 80 {
		return nil
	}
	x, y := Y7, Y8
	for _, i := range []int{t - 16, t - 14, t - 8, t - 3} {
		switch {
		case isZero(i):
		case steps == nil:
			steps = append(steps, func() { VMOVDQA(l.word(i), x) })
		default:
			steps = append(steps, func() { VPXOR(l.word(i), x, x) })
		}
	}
	// An addition shifts left by one, on more ports than a shift has.
	return append(steps, func() { VPSRLD(U8(31), x, y); VPADDD(x, x, x) }, func() { VPOR(y, x, x); VMOVDQA(x, l.word(t)) })
}
