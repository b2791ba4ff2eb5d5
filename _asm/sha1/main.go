// Command sha1 generates the SHA-1 kernels of internal/sha.
package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/hotpath/hotpath/_asm/emit"
)

//go:generate go run . -out ../../internal/sha/sha1_amd64.s

// Offsets of the fields of sha.Chain, in words.
const (
	innerWord = 0
	outerWord = 8
	uWord     = 16
	sumWord   = 24
)

// A block is a digest of five words, then padding that is zero but for these.
const (
	digestWords  = 5
	firstPadding = 0x80000000
	lastPadding  = (64 + 4*digestWords) * 8
)

func main() {
	emit.File(func() {
		// SHA-NI has the first word of a group in the highest element.
		padding := table("padding1", 0, 0, firstPadding, 0, lastPadding, 0, 0, 0)
		generateSHANI(1, padding)
		generateSHANI(2, padding)
		generateVector(table("constants1", 0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6, firstPadding, lastPadding))
	})
}

func table(name string, words ...operand.U32) operand.Mem {
	symbol := build.GLOBL(name, attr.RODATA|attr.NOPTR)
	for i, word := range words {
		build.DATA(4*i, word)
	}
	return symbol
}
