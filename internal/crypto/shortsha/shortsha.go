// Package shortsha computes SHA-256 and HMAC-SHA256 straight from a message's
// parts, with less work per call than the standard library. The standard library
// is its specification, and what callers use when it declines.
package shortsha

import (
	"crypto/sha256"
	"unsafe"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

// A Method is how a kernel takes a message. An architecture has at most one
// kernel for each.
type Method uint8

const (
	// declines leaves every message to the standard library.
	declines Method = iota
	// wholeMessage joins, pads and hashes a short message in one call into assembly.
	wholeMessage
	// blockByBlock calls the assembly once for each block.
	blockByBlock
)

// Kernels are package digest's. They share their variable with PBKDF2-SHA256.
var Kernels = cpu.Choose("HOTPATH_SHA256", append(assemblyKernels, cpu.Kernel[Method]{Name: cpu.Stdlib, Impl: declines}))

// Text is a string or a byte slice. The assembly relies on each starting with a
// pointer and a length.
type Text interface{ ~string | ~[]byte }

// A state has its words in the order that the architecture's kernels use.
type state [8]uint32

// Sum hashes the joined parts in one call. It reports false, having done nothing,
// if the kernel cannot do that, or there are over 1,024 bytes or parts.
func Sum[T Text](sum *[sha256.Size]byte, parts []T) bool {
	return Kernels.Chosen.Impl == wholeMessage && hashMessage(sum, &initial, nil, (*byte)(unsafe.Pointer(unsafe.SliceData(parts))), len(parts), int(unsafe.Sizeof(parts[0]))) //nolint:gosec // See Text.
}

// A Key is the states after HMAC's two key blocks.
type Key struct {
	inner, outer state
	method       Method
}

// Set hashes the key blocks (RFC 2104, 2), if there is a kernel.
func (k *Key) Set(inner, outer *[sha256.BlockSize]byte) {
	if method := Kernels.Chosen.Impl; method != declines {
		*k = Key{initial, initial, method}
		compress(method, &k.inner, inner)
		compress(method, &k.outer, outer)
	}
}

// MAC is like [Sum], for HMAC. It also declines a Key that was not set.
func MAC[T Text](sum *[sha256.Size]byte, k *Key, parts []T) bool {
	return k.method == wholeMessage && hashMessage(sum, &k.inner, &k.outer, (*byte)(unsafe.Pointer(unsafe.SliceData(parts))), len(parts), int(unsafe.Sizeof(parts[0]))) //nolint:gosec // See Text.
}
