// Package shortsha hashes a short message with SHA-256 or HMAC-SHA256 in one
// call into assembly, straight from its parts, or without SHA-NI in one call a
// block. The standard library is its specification, and what callers use when
// it declines.
package shortsha

import (
	"crypto/sha256"
	"unsafe"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

// Text is a string or a byte slice. The assembly relies on each starting with a
// pointer and a length.
type Text interface{ ~string | ~[]byte }

// A state has its words in SHA-NI's order: F, E, B, A, H, G, D, C.
type state [8]uint32

// FIPS 180-4, 5.3.3.
var initial = state{0x9b05688c, 0x510e527f, 0xbb67ae85, 0x6a09e667, 0x5be0cd19, 0x1f83d9ab, 0xa54ff53a, 0x3c6ef372}

// Sum hashes the joined parts. It reports false, having done nothing, if there
// is no kernel or they are over 1,024 bytes or parts.
func Sum[T Text](sum *[sha256.Size]byte, parts []T) bool {
	return cpu.OneShotSHA256 && hashSHANI(sum, &initial, nil, (*byte)(unsafe.Pointer(unsafe.SliceData(parts))), len(parts), int(unsafe.Sizeof(parts[0]))) //nolint:gosec // See Text.
}

// A Key is the states after HMAC's two key blocks.
type Key struct {
	inner, outer  state
	set, byBlocks bool // for MAC, and for MACByBlocks
}

// Set hashes the key blocks (RFC 2104, 2), if there is a kernel.
func (k *Key) Set(inner, outer *[sha256.BlockSize]byte) {
	if cpu.OneShotSHA256 {
		*k = Key{inner: initial, outer: initial, set: true}
		blockSHANI(&k.inner, inner)
		blockSHANI(&k.outer, outer)
	} else if cpu.BlockSHA256 {
		*k = Key{inner: initial, outer: initial, byBlocks: true}
		blockAVX512(&k.inner, inner)
		blockAVX512(&k.outer, outer)
	}
}

// MAC is like [Sum], for HMAC. It also declines a Key that was not set.
func MAC[T Text](sum *[sha256.Size]byte, k *Key, parts []T) bool {
	return k.set && hashSHANI(sum, &k.inner, &k.outer, (*byte)(unsafe.Pointer(unsafe.SliceData(parts))), len(parts), int(unsafe.Sizeof(parts[0]))) //nolint:gosec // See Text.
}
