// Package digest computes SHA-256 and HMAC-SHA256 of strings or bytes that come
// in parts, without joining them and without allocating at any length.
//
// Use [Sum256] and [Verify] in place of sha256.Sum256([]byte(token + salt)), for
// hashes that are already stored that way. The parts are joined with nothing
// between them, so "ab", "c" and "a", "bc" have the same hash. When one part is
// a secret key, use a [MAC], which keeps the key apart from the message and is
// not open to length extension.
//
// These hashes are fast, so they suit only secrets too random to guess. For
// passwords, use [github.com/hotpath/hotpath/password].
package digest

import (
	"crypto/sha256"
	"encoding/binary"
	"unsafe"

	"github.com/hotpath/hotpath/internal/crypto/shortsha"
)

// Sum256 returns the SHA-256 hash of the parts, joined.
func Sum256[T ~string | ~[]byte](parts ...T) (sum [32]byte) {
	if !shortsha.Sum(&sum, parts) {
		sumInStdlib(&sum, parts)
	}
	return sum
}

// Verify reports whether want is the SHA-256 hash of the parts, joined. Its time
// depends on the parts' lengths, but not on their contents or on want.
func Verify[T ~string | ~[]byte](want [32]byte, parts ...T) bool {
	got := Sum256(parts...)
	return equal(&got, &want)
}

func sumInStdlib[T shortsha.Text](sum *[32]byte, parts []T) {
	h := sha256.New() // The compiler sees which hash this is, and keeps it on the stack.
	for i := range parts {
		h.Write(readOnly(&parts[i]))
	}
	h.Sum(sum[:0])
}

// readOnly views a string or slice as bytes that must not be changed.
func readOnly[T shortsha.Text](text *T) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(text)), len(*text)) //nolint:gosec // Both kinds start with their pointer.
}

// equal is subtle.ConstantTimeCompare by words. By bytes, it would take a third
// as long as the hash.
func equal(a, b *[32]byte) bool {
	var differences uint64
	for i := 0; i < len(a); i += 8 {
		differences |= binary.NativeEndian.Uint64(a[i:]) ^ binary.NativeEndian.Uint64(b[i:])
	}
	return differences == 0
}
