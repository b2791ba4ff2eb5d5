// Package cbc is AES in CBC mode, for protocols that leave no choice of cipher.
//
// CBC alone does not authenticate. An attacker can change the plaintext without
// the key, and can read it if the receiver ever shows whether its padding was
// valid. New protocols should use TLS, or AES-GCM from [crypto/cipher]. Where
// the cipher must be CBC but the format is yours, use
// [github.com/hotpath/hotpath/cbchmac].
//
// [Key.Encrypt] and [Key.Decrypt] handle whole messages, with PKCS#7 padding.
// [Key.EncryptPadded] and [Key.DecryptPadded] are for peers with another [Padding].
// [Key.NewEncrypter] and [Key.NewDecrypter] replace crypto/cipher's CBC modes.
// [EncryptBatch] encrypts many streams several times faster than one at a time.
//
// An IV must be unpredictable to whoever can choose the plaintext, so take each
// message's from [crypto/rand].
package cbc

import (
	"fmt"

	"github.com/hotpath/hotpath/internal/crypto/aescbc"
)

// BlockSize is the size of a block, and of an IV, in bytes.
const BlockSize = 16

// A Key is an expanded AES key. It never changes, so any number of streams and
// goroutines may share one. Make it with [NewKey].
type Key struct{ key aescbc.Key }

// NewKey expands a key of 16, 24 or 32 bytes, for AES-128, AES-192 or AES-256.
// It does not keep the slice.
func NewKey(key []byte) (*Key, error) {
	if n := len(key); n != 16 && n != 24 && n != 32 {
		return nil, fmt.Errorf("cbc: key is %d bytes, want 16, 24 or 32", n)
	}
	k := new(Key)
	if err := k.key.Set(key); err != nil {
		return nil, fmt.Errorf("cbc: %w", err)
	}
	return k, nil
}

// expanded refuses the zero Key, which would otherwise encrypt under known
// round keys.
func (k *Key) expanded() *aescbc.Key {
	if k == nil || !k.key.IsSet() {
		panic("cbc: Key was not made by NewKey")
	}
	return &k.key
}
