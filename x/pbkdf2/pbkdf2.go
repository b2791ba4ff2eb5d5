// Package pbkdf2 has the signature of golang.org/x/crypto/pbkdf2, so that a
// program gets hotpath's PBKDF2 by changing one import line.
package pbkdf2

import (
	"hash"

	"github.com/hotpath/hotpath/pbkdf2"
)

// Key derives keyLen bytes from password and salt with PBKDF2 (RFC 8018),
// using HMAC over h. Like the function it replaces, it panics where
// crypto/pbkdf2 returns an error: on a keyLen out of range, and on parameters
// that FIPS 140-only mode forbids.
func Key(password, salt []byte, iter, keyLen int, h func() hash.Hash) []byte {
	key, err := pbkdf2.Key(h, string(password), salt, iter, keyLen)
	if err != nil {
		panic(err)
	}
	return key
}
