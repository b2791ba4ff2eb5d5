package main

import (
	"fmt"

	"github.com/hotpath/hotpath/_asm/a64"
	"github.com/hotpath/hotpath/_asm/chain"
)

// Offsets of the fields of pbkdf2sha.constants. The padding is data, so one
// kernel serves every digest length.
const (
	sha512Keep    = 0
	sha512Padding = 8 * 8
	sha512Rounds  = sha512Padding + 8*16
)

func generateSHA512(count int) {
	a64.Func(fmt.Sprintf("iterate512SHA512x%d", count), 0, "chains", "c", "n")
	a64.Params(chains, table, n)
	var lanes []lane
	for i := range count {
		v := a64.Vectors(a64.V(16*i), 16)
		lanes = append(lanes, &sha512Lane{chain: chainPointer(i), w: v[:8], state: v[8:13], x: v[13], y: v[14], z: v[15]})
	}
	iterate(lanes)
}

type sha512Lane struct {
	chain   a64.R
	w       []a64.V // The first four hold the digest between compressions.
	state   []a64.V // four pairs of words, and a register for the next e and f
	x, y, z a64.V
}

func (l *sha512Lane) enter() { a64.Load(l.chain, 8*chain.U, l.w[:4]...) }
func (l *sha512Lane) leave() { a64.Store(l.chain, 8*chain.U, l.w[:4]...) }

func (l *sha512Lane) compress(pad int) (steps []func()) {
	steps = append(steps, func() {
		a64.Load(l.chain, 8*pads[pad], l.state[:4]...)
		a64.Load(table, sha512Padding+4*a64.VectorSize, l.w[4:]...)
		for i := 1; i < 4; i++ { // Every digest fills the first register.
			a64.Load(table, sha512Keep+a64.VectorSize*i, l.x)
			a64.Load(table, sha512Padding+a64.VectorSize*i, l.y)
			a64.B16("VBIF", l.x, l.y, l.w[i])
		}
	})
	state := [5]a64.V(l.state)
	for pair := range 40 {
		ab, cd, ef, gh, nextEF := state[0], state[1], state[2], state[3], state[4]
		steps = append(steps, func() {
			// SHA512H wants the first round's sum beside h, in the high half.
			a64.Load(table, sha512Rounds+a64.VectorSize*pair, l.x)
			a64.D2("VADD", l.w[pair%8], l.x, l.x)
			a64.B16("VEXT", 8, l.x, l.x, l.x)
		}, func() {
			fg, de := l.y, l.z
			a64.B16("VEXT", 8, gh, ef, fg)
			a64.B16("VEXT", 8, ef, cd, de)
			a64.D2("VADD", l.x, gh, gh)
			a64.D2("SHA512H", de, fg.Whole(), gh.Whole())
		}, func() {
			a64.D2("VADD", gh, cd, nextEF)
			a64.D2("SHA512H2", ab, cd.Whole(), gh.Whole())
		}, func() {
			if next := pair + scheduleLead; next >= 8 && next < 40 {
				w := func(i int) a64.V { return l.w[(next+i)%8] }
				a64.B16("VEXT", 8, w(5), w(4), l.x)
				a64.D2("SHA512SU0", w(1), w(0))
				a64.D2("SHA512SU1", l.x, w(7), w(0))
			}
		})
		state = [5]a64.V{gh, ab, nextEF, ef, cd}
	}
	return append(steps, func() {
		digest, sum := l.w[:4], l.w[4:]
		a64.Load(l.chain, 8*pads[pad], digest...)
		for i, words := range digest {
			a64.D2("VADD", state[i], words, words)
		}
		if pads[pad] == chain.Outer {
			a64.Load(l.chain, 8*chain.Sum, sum...)
			for i, words := range sum {
				a64.B16("VEOR", digest[i], words, words)
			}
			a64.Store(l.chain, 8*chain.Sum, sum...)
		}
	})
}
