// Package cbchmac is the authenticated AES-CBC of JSON Web Encryption: the three
// AES_CBC_HMAC_SHA2 algorithms of RFC 7518, 5.2, as a [cipher.AEAD].
//
// Use it for JWE, or wherever the cipher must be CBC. Otherwise AES-GCM from
// [crypto/cipher] is faster and has less overhead.
//
// [SealBatch] and [OpenBatch] handle many messages several times faster than one at a time.
package cbchmac

import (
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha512"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/hotpath/hotpath/cbc"
	"github.com/hotpath/hotpath/digest"
	"github.com/hotpath/hotpath/internal/crypto/alias"
	"github.com/hotpath/hotpath/internal/crypto/hmacpool"
	"github.com/hotpath/hotpath/internal/crypto/multisha"
)

const (
	ivSize     = cbc.BlockSize
	maxTagSize = 32
)

var errOpen = errors.New("cbchmac: message authentication failed")

type aead struct {
	key     *cbc.Key
	tagSize int
	// One of these is set.
	sha256 *digest.MAC
	sha512 *hmacpool.Pool

	// The key of a batch is derived from macKey on first use, so that New stays cheap.
	hash    *multisha.Variant
	macKey  [maxTagSize]byte
	derived sync.Once
	states  multisha.Key
	room    [4 * maxTagSize]byte
}

func (a *aead) batchKey() *multisha.Key {
	a.derived.Do(func() {
		a.states = a.hash.NewKey(&a.room, a.macKey[:a.tagSize])
		clear(a.macKey[:])
	})
	return &a.states
}

// New returns the algorithm that the key's length selects:
//
//	32 bytes  A128CBC-HS256  16-byte tag
//	48 bytes  A192CBC-HS384  24-byte tag
//	64 bytes  A256CBC-HS512  32-byte tag
//
// The first half of the key is for the MAC and the second for AES. New does not
// keep the slice, and the AEAD is safe for concurrent use.
//
// NonceSize is 0, and both methods panic at a nonce that is not empty. Seal
// draws a random IV, and its output is the 16-byte IV, the ciphertext and the
// tag. Open checks the tag before it decrypts anything, and gives the same error
// for every failure. Either may work in place, but Seal panics if its output
// would overwrite the additional data.
func New(key []byte) (cipher.AEAD, error) {
	half := len(key) / 2
	a := &aead{tagSize: half}
	switch len(key) {
	case 32:
		a.sha256, a.hash = digest.NewMAC(key[:half]), multisha.SHA256
	case 48:
		a.sha512, a.hash = hmacpool.New(sha512.New384, key[:half]), multisha.SHA384
	case 64:
		a.sha512, a.hash = hmacpool.New(sha512.New, key[:half]), multisha.SHA512
	default:
		return nil, fmt.Errorf("cbchmac: key is %d bytes, want 32, 48 or 64", len(key))
	}
	copy(a.macKey[:], key[:half])
	var err error
	if a.key, err = cbc.NewKey(key[half:]); err != nil {
		return nil, err
	}
	return a, nil
}

func (*aead) NonceSize() int { return 0 }

// Overhead counts a whole block of padding, the most there can be.
func (a *aead) Overhead() int { return ivSize + cbc.BlockSize + a.tagSize }

func (a *aead) sealedSize(plaintext int) int { return a.Overhead() + plaintext&^(cbc.BlockSize-1) }

func (a *aead) Seal(dst, nonce, plaintext, additionalData []byte) []byte {
	refuseNonce(nonce)
	var iv [ivSize]byte
	rand.Read(iv[:])
	return a.seal(dst, &iv, plaintext, additionalData)
}

func (a *aead) seal(dst []byte, iv *[ivSize]byte, plaintext, additionalData []byte) []byte {
	dst, out := alias.Extend(dst, a.sealedSize(len(plaintext)))
	if alias.AnyOverlap(out, additionalData) {
		panic("cbchmac: output overlaps additional data")
	}
	if _, err := a.key.Encrypt(out[:ivSize], iv[:], plaintext); err != nil {
		panic(err) // It refuses only an IV of the wrong length.
	}
	// In place, the plaintext was here until now.
	copy(out, iv[:])

	signed := out[:len(out)-a.tagSize]
	tag := a.tag(additionalData, signed)
	copy(out[len(signed):], tag[:])
	return dst
}

func (a *aead) Open(dst, nonce, ciphertext, additionalData []byte) ([]byte, error) {
	refuseNonce(nonce)
	signed := a.signedPart(ciphertext)
	if signed == nil {
		return nil, errOpen
	}
	if tag := a.tag(additionalData, signed); subtle.ConstantTimeCompare(tag[:a.tagSize], ciphertext[len(signed):]) != 1 {
		return nil, errOpen
	}
	return a.decrypt(dst, signed)
}

// signedPart returns a sealed message without its tag, or nil if none has that length.
func (a *aead) signedPart(sealed []byte) []byte {
	if len(sealed) < a.Overhead() || (len(sealed)-a.tagSize)%cbc.BlockSize != 0 {
		return nil
	}
	return sealed[:len(sealed)-a.tagSize]
}

// decrypt is for a signed part whose tag has been checked.
func (a *aead) decrypt(dst, signed []byte) ([]byte, error) {
	dst, err := a.key.Decrypt(dst, signed[:ivSize], signed[ivSize:])
	if err != nil {
		return nil, errOpen
	}
	return dst, nil
}

// tag returns an array that starts with the tag (RFC 7518, 5.2.2.1, step 5).
func (a *aead) tag(additionalData, ivAndCiphertext []byte) (tag [maxTagSize]byte) {
	var bits [8]byte
	binary.BigEndian.PutUint64(bits[:], uint64(len(additionalData))*8)
	if a.sha256 != nil {
		return a.sha256.Sum(additionalData, ivAndCiphertext, bits[:])
	}
	hmacpool.Sum(a.sha512, tag[:], additionalData, ivAndCiphertext, bits[:])
	return tag
}

func refuseNonce(nonce []byte) {
	if len(nonce) != 0 {
		panic("cbchmac: nonce must be empty, as the IV is part of the ciphertext")
	}
}
