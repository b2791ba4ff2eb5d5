package main

import (
	"fmt"

	"github.com/hotpath/hotpath/_asm/a64"
)

// The parameters of the kernels for one stream.
const (
	schedule a64.R = "R0"
	rounds   a64.R = "R1"
	iv       a64.R = "R2"
	dst      a64.R = "R3"
	src      a64.R = "R4"
	n        a64.R = "R5"
)

// keys has a register for each slot.
var keys = a64.Vectors(17, lastSlot+1)

func enterStream(name string) {
	a64.Func(name, 0, "keys", "rounds", "iv", "dst", "src", "n")
	a64.Params(schedule, rounds, iv, dst, src, n)
	a64.Load(schedule, 0, keys...)
}

// generateEncrypt writes the loop for one stream, which is bound by the latency
// of its rounds. AESE starts with an XOR, so a block's last round key, the next
// plaintext and the first round key all go in there, and only rounds are on the chain.
func generateEncrypt() {
	enterStream("encryptAES")
	const state, folded, firstAndLast, out a64.V = 0, 1, 2, 3
	a64.Load(iv, 0, state)
	a64.Op("FMOVQ.P", src.At(blockSize), folded.F())
	a64.B16("VEOR", keys[0], folded, folded)
	a64.B16("VEOR", keys[0], keys[lastSlot], firstAndLast)
	round := func(slot int) { encryptRound(slot, keys[slot], state) }

	a64.Label("block")
	encryptRound(0, folded, state)
	earlyRounds(rounds, 0, "block", round)
	for slot := firstSlot128; slot < lastSlot; slot++ {
		round(slot)
	}
	a64.B16("VEOR", keys[lastSlot], state, out)
	a64.Op("FMOVQ.P", out.F(), dst.At(blockSize))
	a64.Op("SUB", blockSize, n)
	a64.Op("CBZ", n, "done")
	a64.Op("FMOVQ.P", src.At(blockSize), folded.F())
	a64.B16("VEOR", firstAndLast, folded, folded)
	a64.Op("B", "block")

	a64.Label("done")
	a64.Store(iv, 0, out)
	a64.WipeAndReturn()
}

// Eight blocks in flight fill four AES units with a latency of two cycles.
const inFlight = 8

// generateDecrypt writes a loop over full groups, then one group of each smaller
// power of two. Those do not depend on each other, so they overlap.
func generateDecrypt(name string, hasEOR3 bool) {
	enterStream(name)
	a64.Load(iv, 0, chain)
	a64.Op("SUBS", blockSize*inFlight, n)
	a64.Op("BLO", "rest")
	a64.Label("full")
	decryptGroup(inFlight, hasEOR3)
	a64.Op("SUBS", blockSize*inFlight, n)
	a64.Op("BHS", "full")

	a64.Label("rest")
	for blocks := inFlight / 2; blocks > 0; blocks /= 2 {
		skip := fmt.Sprint("after", blocks)
		a64.Op("TST", blockSize*blocks, n)
		a64.Op("BEQ", skip)
		decryptGroup(blocks, hasEOR3)
		a64.Label(skip)
	}
	a64.Store(iv, 0, chain)
	a64.WipeAndReturn()
}

// chain holds the ciphertext block before a group, and the registers after it the group's own.
const chain a64.V = inFlight

// decryptGroup loads every block before its first store, so dst may be src. It
// loads each twice, because a copy would take a turn on the units that run AES.
func decryptGroup(blocks int, hasEOR3 bool) {
	states, previous := a64.Vectors(0, blocks), a64.Vectors(chain, blocks)
	round := func(slot int) {
		for _, state := range states {
			decryptRound(slot, keys[slot], state)
		}
	}
	a64.Load(src, 0, states...)
	round(0)
	earlyRounds(rounds, 0, fmt.Sprint("group", blocks), round)
	a64.Load(src, 0, previous[1:]...)
	for slot := firstSlot128; slot < lastSlot; slot++ {
		round(slot)
	}
	for i, state := range states {
		if hasEOR3 {
			a64.B16("VEOR3", keys[lastSlot], previous[i], state, state)
		} else {
			a64.B16("VEOR", keys[lastSlot], previous[i], previous[i])
			a64.B16("VEOR", previous[i], state, state)
		}
	}
	a64.Load(src, blockSize*(blocks-1), chain)
	a64.Store(dst, 0, states...)
	a64.Op("ADD", blockSize*blocks, src)
	a64.Op("ADD", blockSize*blocks, dst)
}
