package main

import (
	"github.com/mmcloughlin/avo/operand"

	"github.com/hotpath/hotpath/_asm/emit"
)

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
	addends := emit.SHA256Rounds()
	for i := 8; i < 16; i++ {
		addends[i] += padding[i]
	}
	return &variant{name, words, padding, emit.Words("padding"+name, padding[:]...), emit.Words("addends"+name, addends...)}
}
