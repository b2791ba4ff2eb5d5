package main

import (
	"math/big"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// Offsets of the fields of sha.Chain, in 32-bit words.
const (
	innerWord = 0
	outerWord = 8
	uWord     = 16
	sumWord   = 24
)

// roundConstants are the first 32 fractional bits of the cube roots of the
// first 64 primes (FIPS 180-4, 4.2.2).
var roundConstants = func() (k [64]uint32) {
	prime := big.NewInt(1)
	for i := range k {
		for prime.Add(prime, big.NewInt(1)); !prime.ProbablyPrime(0); {
			prime.Add(prime, big.NewInt(1))
		}
		scaled, root := new(big.Int).Lsh(prime, 96), new(big.Int)
		for bit := 35; bit >= 0; bit-- {
			root.SetBit(root, bit, 1)
			if new(big.Int).Exp(root, big.NewInt(3), nil).Cmp(scaled) > 0 {
				root.SetBit(root, bit, 0)
			}
		}
		k[i] = uint32(root.Uint64())
	}
	return k
}()

// A variant is SHA-256 or SHA-224. Every block that PBKDF2 hashes after its
// first round is one digest followed by the same padding, so the padding is
// folded into the code.
type variant struct {
	name    string
	words   int         // in a digest
	block   [16]uint32  // the padding, zero where the digest goes
	padding operand.Mem // the same in memory
	addends operand.Mem // the round constants, plus words 8 to 15 of the padding
}

func newVariant(name string, words int) *variant {
	var padding [16]uint32
	padding[words] = 0x80000000
	padding[15] = uint32(64+4*words) * 8 //nolint:gosec // At most 768.
	addends := roundConstants
	for i := 8; i < 16; i++ {
		addends[i] += padding[i]
	}
	return &variant{name, words, padding, table("padding"+name, padding[:]), table("addends"+name, addends[:])}
}

func table(name string, words []uint32) operand.Mem {
	symbol := build.GLOBL(name, attr.RODATA|attr.NOPTR)
	for i, word := range words {
		build.DATA(4*i, operand.U32(word))
	}
	return symbol
}
