package benchmarks

import (
	"crypto/aes"
	"crypto/cipher"
	"unsafe"
)

// The two loops that people write over cipher.Block in the hope of beating
// crypto/cipher. Neither checks its arguments or decrypts in place.

type blockLoop struct {
	cipher.Block
	decrypt bool
	iv      [aes.BlockSize]byte
}

// byteLoop XORs byte by byte, through a scratch block.
type byteLoop struct {
	blockLoop
	scratch [aes.BlockSize]byte
}

func (l *byteLoop) CryptBlocks(dst, src []byte) {
	previous := &l.iv
	for ; len(src) > 0; dst, src = dst[aes.BlockSize:], src[aes.BlockSize:] {
		in, out := (*[aes.BlockSize]byte)(src), (*[aes.BlockSize]byte)(dst)
		if l.decrypt {
			l.Decrypt(l.scratch[:], in[:])
			for i := range out {
				out[i] = l.scratch[i] ^ previous[i]
			}
			previous = in
		} else {
			for i := range in {
				l.scratch[i] = in[i] ^ previous[i]
			}
			l.Encrypt(out[:], l.scratch[:])
			previous = out
		}
	}
	l.iv = *previous
}

// wordLoop XORs as two uint64s, straight into dst.
type wordLoop struct{ blockLoop }

func (l *wordLoop) CryptBlocks(dst, src []byte) {
	previous := (*[2]uint64)(unsafe.Pointer(&l.iv))
	for at := 0; at < len(src); at += aes.BlockSize {
		in, out := src[at:at+aes.BlockSize], dst[at:at+aes.BlockSize]
		inWords, outWords := (*[2]uint64)(unsafe.Pointer(&in[0])), (*[2]uint64)(unsafe.Pointer(&out[0]))
		if l.decrypt {
			l.Decrypt(out, in)
			outWords[0] ^= previous[0]
			outWords[1] ^= previous[1]
			previous = inWords
		} else {
			outWords[0], outWords[1] = inWords[0]^previous[0], inWords[1]^previous[1]
			l.Encrypt(out, out)
			previous = outWords
		}
	}
	*(*[2]uint64)(unsafe.Pointer(&l.iv)) = *previous
}
