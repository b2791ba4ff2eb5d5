package aescbc

import (
	"crypto/cipher"
	"sync"
)

// A Stream is one direction of CBC under a key: only ever encrypt with it, or
// only ever decrypt.
type Stream struct {
	key     *Key
	iv      [BlockSize]byte
	library *libraryMode // only on the stdlib kernel, where it holds the IV
}

type libraryMode struct{ Mode }

// A Mode is what crypto/cipher's CBC modes are, though it does not say so.
type Mode interface {
	cipher.BlockMode
	SetIV(iv []byte)
}

// NewEncrypter returns a stream to encrypt with.
func (k *Key) NewEncrypter(iv *[BlockSize]byte) Stream {
	return k.newStream(iv, cipher.NewCBCEncrypter)
}

// ResetEncrypter is *s = k.NewEncrypter(iv). The copy in that would stall on the stores before it.
func (s *Stream) ResetEncrypter(k *Key, iv *[BlockSize]byte) {
	if k.kernel == stdlib {
		*s = k.NewEncrypter(iv)
		return
	}
	s.key, s.iv, s.library = k, *iv, nil
}

// NewDecrypter returns a stream to decrypt with.
func (k *Key) NewDecrypter(iv *[BlockSize]byte) Stream {
	return k.newStream(iv, cipher.NewCBCDecrypter)
}

func (k *Key) newStream(iv *[BlockSize]byte, newMode func(cipher.Block, []byte) cipher.BlockMode) Stream {
	if k.kernel == stdlib {
		escaping := *iv
		return Stream{key: k, library: &libraryMode{newMode(k.block, escaping[:]).(Mode)}}
	}
	return Stream{key: k, iv: *iv}
}

// Library returns the standard library's mode, if that is what runs s.
func (s *Stream) Library() (mode Mode, ok bool) {
	if s.library == nil {
		return nil, false
	}
	return s.library.Mode, true
}

// SetIV restarts the chain.
func (s *Stream) SetIV(iv *[BlockSize]byte) {
	s.iv = *iv
	if s.library != nil {
		s.library.SetIV(s.iv[:])
	}
}

// Encrypt encrypts src into dst and carries the chain on.
func (s *Stream) Encrypt(dst, src []byte) {
	switch {
	case len(src) == 0:
	case s.key.kernel.InAssembly():
		for len(src) > maxCallBytes {
			s.encryptAssembly(dst, src[:maxCallBytes])
			dst, src = dst[maxCallBytes:], src[maxCallBytes:]
		}
		s.encryptAssembly(dst, src)
	case s.library != nil:
		s.library.CryptBlocks(dst, src)
	default:
		encryptGeneric(s.key.block, &s.iv, dst, src)
	}
}

// Decrypt decrypts src into dst and carries the chain on.
func (s *Stream) Decrypt(dst, src []byte) {
	switch {
	case len(src) == 0:
	case s.key.kernel.InAssembly():
		for len(src) > maxCallBytes {
			s.decryptAssembly(dst, src[:maxCallBytes])
			dst, src = dst[maxCallBytes:], src[maxCallBytes:]
		}
		s.decryptAssembly(dst, src)
	case s.library != nil:
		s.library.CryptBlocks(dst, src)
	default:
		decryptGeneric(s.key.block, &s.iv, dst, src)
	}
}

// Assembly cannot be preempted, and encrypting this much takes about 75 µs.
const maxCallBytes = 64 << 10

// DecryptBlock decrypts one block and carries the chain on. Unlike Decrypt, it
// does not force its caller's memory onto the heap.
func (s *Stream) DecryptBlock(block [BlockSize]byte) [BlockSize]byte {
	if s.key.kernel.InAssembly() {
		s.decryptAssembly(block[:], block[:])
		return block
	}
	scratch := scratchBlocks.Get().(*[BlockSize]byte)
	*scratch = block
	s.Decrypt(scratch[:], scratch[:])
	block, *scratch = *scratch, [BlockSize]byte{}
	scratchBlocks.Put(scratch)
	return block
}

var scratchBlocks = sync.Pool{New: func() any { return new([BlockSize]byte) }}
