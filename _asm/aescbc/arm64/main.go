// Command arm64 generates the arm64 assembly of internal/crypto/aescbc.
package main

import "github.com/hotpath/hotpath/_asm/a64"

//go:generate go run . -out ../../../internal/crypto/aescbc/aes_arm64.s

func main() {
	a64.File(func() {
		for _, words := range []int{4, 6, 8} {
			generateExpand(words)
		}
		generateEncrypt()
		generateDecrypt("decryptAES", false)
		generateDecrypt("decryptAESSHA3", true)
		for lanes := 2; lanes <= 8; lanes += 2 {
			generateLanes(lanes)
		}
		generatePrefetch()
	})
}

const blockSize = 16

// A schedule has the first round key in slot 0 and the rest end at lastSlot, so a
// shorter key skips early slots.
const (
	firstSlot256 = 1
	firstSlot192 = 3
	firstSlot128 = 5
	lastSlot     = 14
)

// Of the numbers of rounds, only 10 lacks the first of these bits, and only 12 the second.
const (
	over128Bit = 2
	not192Bit  = 1
)

// earlyRounds writes the rounds that only longer keys have. The number of rounds
// is shift bits up in its register.
func earlyRounds(rounds a64.R, shift int, label string, round func(slot int)) {
	a64.Op("TBZ", shift+over128Bit, rounds, label+"Key128")
	a64.Op("TBZ", shift+not192Bit, rounds, label+"Key192")
	for slot := firstSlot256; slot < firstSlot128; slot++ {
		if slot == firstSlot192 {
			a64.Label(label + "Key192")
		}
		round(slot)
	}
	a64.Label(label + "Key128")
}

// encryptRound adds the key of a slot, and runs up to the addition of the next.
func encryptRound(slot int, key, state a64.V) {
	a64.B16("AESE", key, state)
	if slot < lastSlot-1 {
		a64.B16("AESMC", state, state)
	}
}

func decryptRound(slot int, key, state a64.V) {
	a64.B16("AESD", key, state)
	if slot < lastSlot-1 {
		a64.B16("AESIMC", state, state)
	}
}
