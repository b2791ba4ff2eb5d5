package main

import (
	"fmt"
	"slices"

	"github.com/hotpath/hotpath/_asm/a64"
	"github.com/hotpath/hotpath/_asm/chain"
)

// sha1Padding is the offset of message words 4 to 15, after the round constants.
const sha1Padding = 4 * a64.VectorSize

func sha1Table() string {
	var words []uint32
	for _, k := range []uint32{0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6} { // FIPS 180-4, 4.2.1
		words = append(words, k, k, k, k)
	}
	return a64.Words("sha1", slices.Concat(words, []uint32{1: 1 << 31, 11: 512 + 160})...)
}

var sha1Constants = a64.Vectors(28, 4)

func generateSHA1(count int, constants string) {
	a64.Func(fmt.Sprintf("iterate1SHA1x%d", count), 0, "chains", "n")
	a64.Params(chains, n)
	a64.Op("MOVD", constants, table)
	a64.Load(table, 0, sha1Constants...)
	var lanes []lane
	for i := range count {
		v := a64.Vectors(a64.V(14*i), 14)
		lanes = append(lanes, &sha1Lane{chain: chainPointer(i), w: v[:4], e: v[4:6], sum: v[6:8], start: v[8:10], folded: v[10:12], abcd: v[12], wk: v[13]})
	}
	iterate(lanes)
}

// A sha1Lane keeps e in the first word of a register. Between compressions, the
// digest is in w[0] and e[1].
type sha1Lane struct {
	chain            a64.R
	w, e, sum, start []a64.V
	folded           []a64.V // as in a sha256Lane
	abcd, wk         a64.V
}

func (l *sha1Lane) enter() {
	a64.Load(l.chain, 4*chain.U, l.w[0], l.e[1])
	a64.Load(l.chain, 4*chain.Sum, l.sum...)
	for pad, folded := range l.folded {
		a64.Load(l.chain, 4*pads[pad], folded)
		a64.S4("VADD", sha1Constants[0], folded, folded)
	}
	a64.S4("VADD", sha1Constants[0], l.w[0], l.wk)
}

func (l *sha1Lane) compress(pad int) (steps []func()) {
	steps = append(steps, func() {
		a64.Load(l.chain, 4*pads[pad], l.abcd, l.e[0])
		a64.Load(table, sha1Padding, l.w[1:]...)
		a64.Op("VMOV", l.e[1].Word(0), l.w[1].Word(0))
	})
	for group := range 20 {
		steps = append(steps, func() {
			if group > 0 {
				a64.S4("VADD", sha1Constants[group/5], l.w[group%4], l.wk)
			}
		}, func() {
			// Two shifts do the work of SHA1H, and leave the one SHA unit free.
			a64.RotateLeft(30, l.abcd, l.e[(group+1)%2])
			a64.S4("SHA1"+[]string{"C", "P", "M", "P"}[group/5], l.wk, l.e[group%2].Whole(), l.abcd.Whole())
		}, func() {
			if next := group + scheduleLead; next >= 4 && next < 20 {
				w := func(i int) a64.V { return l.w[(next+i)%4] }
				a64.S4("SHA1SU0", w(2), w(1), w(0))
				a64.S4("SHA1SU1", w(3), w(0))
			}
		})
	}
	return append(steps, func() {
		a64.Load(l.chain, 4*pads[pad], l.start...)
		a64.S4("VADD", l.folded[pad], l.abcd, l.wk)
		a64.S4("VADD", l.start[0], l.abcd, l.w[0])
		a64.S4("VADD", l.start[1], l.e[0], l.e[1])
		if pads[pad] == chain.Outer {
			a64.B16("VEOR", l.w[0], l.sum[0], l.sum[0])
			a64.B16("VEOR", l.e[1], l.sum[1], l.sum[1])
		}
	})
}

func (l *sha1Lane) leave() {
	a64.Store(l.chain, 4*chain.U, l.w[0], l.e[1])
	a64.Store(l.chain, 4*chain.Sum, l.sum...)
}
