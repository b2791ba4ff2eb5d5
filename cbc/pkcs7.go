package cbc

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"

	"github.com/hotpath/hotpath/internal/crypto/alias"
)

var errPadding = errors.New("cbc: bad padding: the key or IV is wrong, or the ciphertext is damaged")

// Encrypt pads plaintext as PKCS#7 does, encrypts it and appends the result to
// dst. Padding adds 1 to [BlockSize] bytes: a whole block if plaintext ends on
// a block boundary. The IV is not part of the result.
//
// The arguments may overlap in any way. To encrypt in place, pass
// plaintext[:0] as dst, with capacity for the padding.
func (k *Key) Encrypt(dst, iv, plaintext []byte) ([]byte, error) {
	if len(iv) != BlockSize {
		return nil, ivError(len(iv))
	}
	stream := k.expanded().NewEncrypter((*[BlockSize]byte)(iv))
	whole := len(plaintext) &^ (BlockSize - 1)
	dst, out := alias.Extend(dst, whole+BlockSize)

	if alias.InexactOverlap(out, plaintext) {
		plaintext = out[:copy(out, plaintext)]
	}
	last := out[whole:]
	used := copy(last, plaintext[whole:])
	for i := used; i < BlockSize; i++ {
		last[i] = byte(BlockSize - used) //nolint:gosec // 1 to 16.
	}
	stream.Encrypt(out, plaintext[:whole])
	stream.Encrypt(last, last)
	return dst, nil
}

// Decrypt decrypts ciphertext, removes its PKCS#7 padding and appends the
// result to dst. The arguments may overlap in any way. To decrypt in place, pass
// ciphertext[:0] as dst. On bad padding, what it wrote there is zeroed.
//
// The padding is checked in constant time, but the error itself is enough for a
// padding-oracle attack, and its absence does not show that the message is
// genuine. Authenticate the IV and ciphertext before you call Decrypt.
func (k *Key) Decrypt(dst, iv, ciphertext []byte) ([]byte, error) {
	if len(iv) != BlockSize {
		return nil, ivError(len(iv))
	}
	if len(ciphertext) == 0 || len(ciphertext)%BlockSize != 0 {
		return nil, ciphertextError(len(ciphertext))
	}
	stream := k.expanded().NewDecrypter((*[BlockSize]byte)(iv))

	// The last block is kept out of dst, which needs no room for the padding.
	whole := len(ciphertext) - BlockSize
	body, last := ciphertext[:whole], [BlockSize]byte(ciphertext[whole:])
	if cap(dst)-len(dst) < whole {
		dst = slices.Grow(dst, len(ciphertext))
	}
	dst, out := alias.Extend(dst, whole)
	if alias.InexactOverlap(out, body) {
		body = out[:copy(out, body)]
	}
	stream.Decrypt(out, body)
	last = stream.DecryptBlock(last)

	padding := paddingLength(&last)
	if padding == 0 {
		clear(out)
		return nil, errPadding
	}
	return append(dst, last[:BlockSize-padding]...), nil
}

// paddingLength returns the length of the padding that ends block (RFC 5652,
// 6.3), or 0 if there is none. No branch or address depends on the block.
func paddingLength(block *[BlockSize]byte) int {
	claimed := int(block[BlockSize-1])
	wrong := (BlockSize - claimed) >> 8 // all ones if it claims too much
	for i, b := range block {
		isPadding := (BlockSize - 1 - i - claimed) >> 8
		wrong |= isPadding & (int(b) ^ claimed)
	}
	return claimed & -subtle.ConstantTimeByteEq(byte(wrong), 0) //nolint:gosec // Any fault shows in the low byte.
}

func ivError(length int) error {
	return fmt.Errorf("cbc: IV is %d bytes, want %d", length, BlockSize)
}

func ciphertextError(length int) error {
	return fmt.Errorf("cbc: ciphertext is %d bytes, want one or more whole blocks of %d", length, BlockSize)
}
