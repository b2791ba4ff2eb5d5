package cbc

import (
	"github.com/hotpath/hotpath/internal/crypto/aescbc"
	"github.com/hotpath/hotpath/internal/crypto/alias"
)

// An Encrypter is a [crypto/cipher.BlockMode] that encrypts one stream. It
// shares its [Key] and takes 32 bytes. It is not safe for concurrent use, and
// must not be copied.
type Encrypter struct{ stream aescbc.Stream }

// A Decrypter is like an [Encrypter], but decrypts.
type Decrypter struct{ stream aescbc.Stream }

// NewEncrypter starts a stream at a copy of iv. It panics unless iv is
// [BlockSize] bytes long.
func (k *Key) NewEncrypter(iv []byte) *Encrypter {
	return &Encrypter{k.expanded().NewEncrypter(mustIV(iv))}
}

// NewDecrypter starts a stream at a copy of iv. It panics unless iv is
// [BlockSize] bytes long.
func (k *Key) NewDecrypter(iv []byte) *Decrypter {
	return &Decrypter{k.expanded().NewDecrypter(mustIV(iv))}
}

// BlockSize returns [BlockSize].
func (*Encrypter) BlockSize() int { return BlockSize }

// BlockSize returns [BlockSize].
func (*Decrypter) BlockSize() int { return BlockSize }

// SetIV restarts the stream at iv. It panics unless iv is [BlockSize] bytes long.
func (e *Encrypter) SetIV(iv []byte) { e.stream.SetIV(mustIV(iv)) }

// SetIV restarts the stream at iv. It panics unless iv is [BlockSize] bytes long.
func (d *Decrypter) SetIV(iv []byte) { d.stream.SetIV(mustIV(iv)) }

// CryptBlocks encrypts src into the start of dst, carrying on from the previous
// call. It panics if src is not whole blocks, if dst is shorter, or if the two
// overlap without starting at the same byte.
func (e *Encrypter) CryptBlocks(dst, src []byte) {
	if mode, ok := e.stream.Library(); ok {
		// It makes the same checks, but BoringCrypto's counts all of dst as output.
		mode.CryptBlocks(dst[:min(len(dst), len(src))], src)
		return
	}
	if !usable(dst, src) {
		panic(misuse(dst, src))
	}
	e.stream.Encrypt(dst, src)
}

// CryptBlocks decrypts src into the start of dst, under the rules of
// [Encrypter.CryptBlocks].
func (d *Decrypter) CryptBlocks(dst, src []byte) {
	if mode, ok := d.stream.Library(); ok {
		mode.CryptBlocks(dst[:min(len(dst), len(src))], src)
		return
	}
	if !usable(dst, src) {
		panic(misuse(dst, src))
	}
	d.stream.Decrypt(dst, src)
}

func usable(dst, src []byte) bool {
	return len(src)%BlockSize == 0 && len(dst) >= len(src) && !alias.InexactOverlap(dst[:len(src)], src)
}

// misuse says why dst and src are not usable, in the terms that crypto/cipher does.
func misuse(dst, src []byte) string {
	switch {
	case len(src)%BlockSize != 0:
		return "cbc: input not full blocks"
	case len(dst) < len(src):
		return "cbc: output smaller than input"
	}
	return "cbc: invalid buffer overlap"
}

func mustIV(iv []byte) *[BlockSize]byte {
	if len(iv) != BlockSize {
		panic("cbc: IV is not 16 bytes long")
	}
	return (*[BlockSize]byte)(iv)
}
