package main

import (
	"fmt"

	"github.com/hotpath/hotpath/_asm/a64"
)

// generateExpand writes the key expansion of FIPS 197, 5.2, for a key of so many
// words, and the schedule of the equivalent inverse cipher (5.3.5).
func generateExpand(words int) {
	a64.Func(fmt.Sprintf("expand%dAES", 32*words), 0, "enc", "dec", "key")
	r := a64.General()
	enc, dec, key, substituted, constant, w := r[0], r[1], r[2], r[3], r[4], r[5:5+words]
	const zero, box, roundKey a64.V = 0, 1, 2
	a64.Params(enc, dec, key)
	a64.B16("VMOVI", 0, zero)
	for i := 0; i < words; i += 2 {
		a64.Op("LDPW", key.At(4*i), a64.Pair(w[i], w[i+1]))
	}

	rounds, roundConstant := words+6, 1
	for i := range 4 * (rounds + 1) {
		word, previous := w[i%words], w[(i+words-1)%words]
		switch {
		case i < words:
		case i%words == 0 || words == 8 && i%words == 4:
			// With four equal columns, ShiftRows does nothing, so AESE is SubWord.
			a64.S4("VDUP", previous, box)
			a64.B16("AESE", zero, box)
			a64.Op("VMOV", box.Word(0), substituted)
			if i%words == 0 {
				a64.Op("MOVD", roundConstant, constant)
				a64.Op("EORW", constant, word)
				a64.Op("EORW", substituted+"@>8", word)
				roundConstant = roundConstant<<1 ^ roundConstant>>7*0x11b
			} else {
				a64.Op("EORW", substituted, word)
			}
		default:
			a64.Op("EORW", previous, word)
		}
		if i%2 == 1 {
			a64.Op("STPW", a64.Pair(previous, word), enc.At(blockSize*slotOf(i/4, rounds)+4*((i-1)%4)))
		}
	}

	for round := 0; round <= rounds; round++ {
		a64.Load(enc, blockSize*slotOf(rounds-round, rounds), roundKey)
		if round > 0 && round < rounds {
			a64.B16("AESIMC", roundKey, roundKey)
		}
		a64.Store(dec, blockSize*slotOf(round, rounds), roundKey)
	}
	a64.WipeAndReturn(append([]a64.R{substituted}, w...)...)
}

func slotOf(round, rounds int) int {
	if round == 0 {
		return 0
	}
	return lastSlot - rounds + round
}
