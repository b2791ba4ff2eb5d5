package aescbc

import (
	"crypto/cipher"
	"encoding/binary"
)

// encryptGeneric and decryptGeneric are the specification of the assembly
// (NIST SP 800-38A, 6.2).

func encryptGeneric(b cipher.Block, iv *[BlockSize]byte, dst, src []byte) {
	words, previous := binary.NativeEndian, iv[:]
	for ; len(src) >= BlockSize; dst, src = dst[BlockSize:], src[BlockSize:] {
		out := dst[:BlockSize]
		low, high := words.Uint64(src[:8])^words.Uint64(previous[:8]), words.Uint64(src[8:])^words.Uint64(previous[8:])
		words.PutUint64(out[:8], low)
		words.PutUint64(out[8:], high)
		b.Encrypt(out, out)
		previous = out
	}
	*iv = [BlockSize]byte(previous)
}

func decryptGeneric(b cipher.Block, iv *[BlockSize]byte, dst, src []byte) {
	words := binary.NativeEndian
	low, high := words.Uint64(iv[:8]), words.Uint64(iv[8:])
	for ; len(src) >= BlockSize; dst, src = dst[BlockSize:], src[BlockSize:] {
		in, out := src[:BlockSize], dst[:BlockSize]
		nextLow, nextHigh := words.Uint64(in[:8]), words.Uint64(in[8:])
		b.Decrypt(out, in)
		words.PutUint64(out[:8], words.Uint64(out[:8])^low)
		words.PutUint64(out[8:], words.Uint64(out[8:])^high)
		low, high = nextLow, nextHigh
	}
	words.PutUint64(iv[:8], low)
	words.PutUint64(iv[8:], high)
}
