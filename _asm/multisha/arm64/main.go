// Command arm64 generates the arm64 assembly of internal/crypto/multisha.
package main

import (
	"fmt"
	"slices"

	"github.com/hotpath/hotpath/_asm/a64"
	"github.com/hotpath/hotpath/_asm/emit"
)

//go:generate go run . -out ../../../internal/crypto/multisha/sha2_arm64.s

// laneSize is that of multisha.lane, which starts with its two pointers.
const laneSize = 24

// The round constants stay in registers, so each lane has eight.
var constants = a64.Vectors(16, 16)

func main() {
	a64.File(func() {
		table := a64.Words("rounds", emit.SHA256Rounds()...)
		generate(1, table)
		generate(2, table)
	})
}

type lane struct {
	saved, data    a64.R
	message, state []a64.V
	wk, oldABCD    a64.V
}

func generate(count int, table string) {
	a64.Func(fmt.Sprintf("blocks256SHA2x%d", count), 32*count, "lanes", "n")
	r := a64.General()
	all, left, rounds := r[0], r[1], r[2]
	a64.Params(all, left)
	a64.Op("MOVD", table, rounds)
	a64.Load(rounds, 0, constants...)
	var lanes []lane
	for i := range count {
		v := a64.Vectors(a64.V(8*i), 8)
		l := lane{r[3+2*i], r[4+2*i], v[:4], v[4:6], v[6], v[7]}
		a64.Op("LDP", all.At(laneSize*i), a64.Pair(l.saved, l.data))
		a64.Load(l.saved, 0, l.state...)
		swapBytes(l.state)
		lanes = append(lanes, l)
	}
	a64.Label("block")
	var steps [][]func()
	for i, l := range lanes {
		steps = append(steps, l.compress(a64.FrameStart+32*i))
	}
	emit.Interleave(steps...)
	a64.Op("SUB", 1, left)
	a64.Op("CBNZ", left, "block")
	for _, l := range lanes {
		swapBytes(l.state)
		a64.Store(l.saved, 0, l.state...)
	}
	a64.WipeMemory(a64.SP, a64.FrameStart, 32*count)
	a64.WipeAndReturn()
}

func swapBytes(registers []a64.V) {
	for _, words := range registers {
		a64.B16("VREV32", words, words)
	}
}

// compress keeps the state from before the rounds at an offset in the frame.
func (l lane) compress(before int) []func() {
	steps := []func(){func() {
		a64.Load(l.data, 0, l.message...)
		a64.Op("ADD", 64, l.data)
		swapBytes(l.message)
		a64.Store(a64.SP, before, l.state...)
	}}
	for group, k := range constants {
		w := slices.Concat(l.message[group%4:], l.message[:group%4])
		steps = append(steps, func() {
			a64.S4("VADD", k, w[0], l.wk)
			a64.B16("VMOV", l.state[0], l.oldABCD)
			a64.SHA256Rounds(l.wk, l.oldABCD, l.state[0], l.state[1])
			if group < 12 {
				a64.S4("SHA256SU0", w[1], w[0])
				a64.S4("SHA256SU1", w[3], w[2], w[0])
			}
		})
	}
	return append(steps, func() {
		a64.Load(a64.SP, before, l.message[:2]...)
		for i, half := range l.state {
			a64.S4("VADD", l.message[i], half, half)
		}
	})
}
