package main

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"slices"
)

const tagSize = 16

// stdlibAEAD is A128CBC-HS256 on the standard library alone, for comparison. SealBatch
// and OpenBatch call it in a loop. Like a crypto/tls connection, it keeps a mode and an
// HMAC for each direction, so one goroutine may seal while another opens.
type stdlibAEAD struct{ sealer, opener half }

type half struct {
	mode    cbcMode
	mac     hash.Hash
	scratch [sha256.Size]byte
}

type cbcMode interface {
	cipher.BlockMode
	SetIV(iv []byte)
}

func newStdlibAEAD(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key[16:])
	if err != nil {
		return nil, err
	}
	iv := make([]byte, aes.BlockSize)
	return &stdlibAEAD{
		sealer: half{mode: cipher.NewCBCEncrypter(block, iv).(cbcMode), mac: hmac.New(sha256.New, key[:16])},
		opener: half{mode: cipher.NewCBCDecrypter(block, iv).(cbcMode), mac: hmac.New(sha256.New, key[:16])},
	}, nil
}

func (*stdlibAEAD) NonceSize() int { return 0 }
func (*stdlibAEAD) Overhead() int  { return 2*aes.BlockSize + tagSize }

// Seal does not work in place.
func (a *stdlibAEAD) Seal(dst, _, plaintext, additionalData []byte) []byte {
	padding := aes.BlockSize - len(plaintext)%aes.BlockSize
	start, size := len(dst), aes.BlockSize+len(plaintext)+padding
	dst = slices.Grow(dst, size+tagSize)[:start+size]
	iv, body := dst[start:][:aes.BlockSize], dst[start+aes.BlockSize:]
	rand.Read(iv)
	for i := copy(body, plaintext); i < len(body); i++ {
		body[i] = byte(padding)
	}
	a.sealer.mode.SetIV(iv)
	a.sealer.mode.CryptBlocks(body, body)
	return append(dst, a.sealer.tag(additionalData, dst[start:])...)
}

// Open overwrites sealed.
func (a *stdlibAEAD) Open(dst, _, sealed, additionalData []byte) ([]byte, error) {
	end := len(sealed) - tagSize
	if len(sealed) < a.Overhead() || end%aes.BlockSize != 0 || !hmac.Equal(sealed[end:], a.opener.tag(additionalData, sealed[:end])) {
		return nil, errForged
	}
	body := sealed[aes.BlockSize:end]
	a.opener.mode.SetIV(sealed[:aes.BlockSize])
	a.opener.mode.CryptBlocks(body, body)
	// The tag was right, so the padding needs no check in constant time.
	padding := int(body[len(body)-1])
	if padding == 0 || padding > aes.BlockSize {
		return nil, errForged
	}
	return append(dst, body[:len(body)-padding]...), nil
}

func (h *half) tag(additionalData, ivAndCiphertext []byte) []byte {
	h.mac.Reset()
	h.mac.Write(additionalData)
	h.mac.Write(ivAndCiphertext)
	h.mac.Write(binary.BigEndian.AppendUint64(h.scratch[:0], 8*uint64(len(additionalData))))
	return h.mac.Sum(h.scratch[:0])[:tagSize]
}
