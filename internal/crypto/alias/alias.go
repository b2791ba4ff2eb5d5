// Package alias makes room in a caller's buffer, and tells whether two buffers share memory.
package alias

import (
	"slices"
	"unsafe"
)

// Extend lengthens b by n bytes, and also returns those bytes.
func Extend(b []byte, n int) (all, added []byte) {
	all = slices.Grow(b, n)[:len(b)+n]
	return all, all[len(b):]
}

// AnyOverlap reports whether a and b have a byte in common.
func AnyOverlap(a, b []byte) bool {
	return len(a) > 0 && len(b) > 0 && Ranges(unsafe.SliceData(a), len(a), unsafe.SliceData(b), len(b)) //nolint:gosec // Only compared.
}

// InexactOverlap reports whether a and b overlap but start at different bytes.
func InexactOverlap(a, b []byte) bool {
	return unsafe.SliceData(a) != unsafe.SliceData(b) && AnyOverlap(a, b) //nolint:gosec // Only compared.
}

// Ranges reports whether the n bytes at a overlap the m bytes at b. Both
// lengths must be positive.
func Ranges(a *byte, n int, b *byte, m int) bool {
	// If a ends before b starts, the difference wraps round to a huge number.
	return uintptr(unsafe.Pointer(a))+uintptr(n-1)-uintptr(unsafe.Pointer(b)) < uintptr(n-1)+uintptr(m) //nolint:gosec // Only compared.
}
