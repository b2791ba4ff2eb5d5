// Command sha1 generates the SHA-1 kernels of internal/crypto/pbkdf2sha.
package main

import "github.com/hotpath/hotpath/_asm/emit"

//go:generate go run . -out ../../../internal/crypto/pbkdf2sha/sha1_amd64.s

// A block is a digest of five words, then padding that is zero but for these.
const (
	digestWords  = 5
	firstPadding = 0x80000000
	lastPadding  = (64 + 4*digestWords) * 8
)

func main() {
	emit.File(func() {
		// SHA-NI has the first word of a group in the highest element.
		padding := emit.Words("padding1", 0, 0, firstPadding, 0, lastPadding, 0, 0, 0)
		generateSHANI(1, padding)
		generateSHANI(2, padding)
		constants := emit.Words("constants1", 0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6, firstPadding, lastPadding)
		generateVector(constants)
		generateAVX512(constants, emit.YMM)
		generateAVX512(constants, emit.ZMM)
	})
}
