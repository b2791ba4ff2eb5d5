package main

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/hotpath/hotpath/_asm/a64"
	"github.com/hotpath/hotpath/_asm/chain"
	"github.com/hotpath/hotpath/_asm/emit"
)

// Offsets in the table, which starts with the round constants.
const (
	sha256Padding = 4 * 64                           // message words 8 to 15
	sha256Partial = sha256Padding + 2*a64.VectorSize // SHA256SU0 of those
	sha256Marker  = sha256Partial + a64.VectorSize   // the first word of padding, four times
)

// sha256Table has everything that follows from the padding of a digest of so many bits.
func sha256Table(size uint32) string {
	var block [16]uint32
	block[size/32], block[15] = 1<<31, 512+size
	rounds, partial := emit.SHA256Rounds(), slices.Clone(block[8:12])
	for i := 8; i < 16; i++ {
		rounds[i] += block[i] // These groups of rounds then need no addition.
	}
	for i, x := range block[9:13] {
		partial[i] += bits.RotateLeft32(x, -7) ^ bits.RotateLeft32(x, -18) ^ x>>3
	}
	return a64.Words(fmt.Sprint("sha", size), slices.Concat(rounds, block[8:], partial, slices.Repeat([]uint32{1 << 31}, 4))...)
}

func generateSHA256(count, size int, constants string) {
	a64.Func(fmt.Sprintf("iterate%dSHA2x%d", size, count), 0, "chains", "n")
	a64.Params(chains, n)
	a64.Op("MOVD", constants, table)
	var lanes []lane
	for i := range count {
		v := a64.Vectors(a64.V(16*i), 16)
		lanes = append(lanes, &sha256Lane{
			chain: chainPointer(i), is224: size == 224,
			w: v[:4], state: v[4:6], sum: v[6:8], starts: [2][]a64.V{v[8:10], v[10:12]}, folded: v[12:14], wk: v[14], spare: v[15],
		})
	}
	iterate(lanes)
}

type sha256Lane struct {
	chain a64.R
	is224 bool
	// The first two of w hold the digest between compressions.
	w, state, sum []a64.V
	starts        [2][]a64.V
	// folded is the first half of each start plus the first round constants. With
	// it, one addition leads from the last round of a compression to the next one's first.
	folded    []a64.V
	wk, spare a64.V
}

func (l *sha256Lane) enter() {
	a64.Load(l.chain, 4*chain.U, l.w[:2]...)
	a64.Load(l.chain, 4*chain.Sum, l.sum...)
	a64.Load(table, 0, l.wk)
	for pad, start := range l.starts {
		a64.Load(l.chain, 4*pads[pad], start...)
		a64.S4("VADD", l.wk, start[0], l.folded[pad])
	}
	a64.S4("VADD", l.w[0], l.wk, l.wk)
}

func (l *sha256Lane) compress(pad int) (steps []func()) {
	abcd, efgh, start := l.state[0], l.state[1], l.starts[pad]
	steps = append(steps, func() {
		a64.Load(l.chain, 4*pads[pad], l.state...)
		a64.Load(table, sha256Padding, l.w[2:]...)
		if l.is224 {
			a64.Load(table, sha256Marker, l.spare)
			a64.Op("VMOV", l.spare.Word(3), l.w[1].Word(3))
		}
	})
	for group := range 16 {
		steps = append(steps, func() {
			if group == 0 {
				return
			}
			a64.Load(table, a64.VectorSize*group, l.wk)
			if group != 2 && group != 3 {
				a64.S4("VADD", l.w[group%4], l.wk, l.wk)
			}
		}, func() {
			old := start[0]
			if group > 0 {
				old = l.spare
				a64.B16("VMOV", abcd, old)
			}
			a64.SHA256Rounds(l.wk, old, abcd, efgh)
		}, func() {
			if next := group + scheduleLead; next >= 4 && next < 16 {
				l.schedule(next)
			}
		})
	}
	return append(steps, func() {
		a64.S4("VADD", l.folded[pad], abcd, l.wk)
		for i, half := range l.state {
			a64.S4("VADD", start[i], half, l.w[i])
		}
		if pads[pad] == chain.Outer {
			for i, half := range l.sum {
				a64.B16("VEOR", l.w[i], half, half)
			}
		}
	})
}

// schedule computes the message words of a group of four rounds.
func (l *sha256Lane) schedule(group int) {
	w := func(i int) a64.V { return l.w[(group+i)%4] }
	if group == 6 {
		a64.Load(table, sha256Partial, w(0))
	} else {
		a64.S4("SHA256SU0", w(1), w(0))
	}
	a64.S4("SHA256SU1", w(3), w(2), w(0))
}

func (l *sha256Lane) leave() {
	a64.Store(l.chain, 4*chain.U, l.w[:2]...)
	a64.Store(l.chain, 4*chain.Sum, l.sum...)
}
