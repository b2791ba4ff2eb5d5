//go:build !purego

package aescbc

import (
	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

// A schedule has the first round key in slot 0 and ends in slot 14 whatever the
// key's size, so a shorter key skips early slots.
type schedule [15][BlockSize]byte

func expand(enc, dec *schedule, key []byte, rounds int) {
	switch len(key) {
	case 16:
		expand128AESNI(enc, &key[0])
	case 24:
		expand192AESNI(enc, &key[0])
	default:
		expand256AESNI(enc, &key[0])
	}
	invertAESNI(dec, enc, rounds)
}

// encryptAssembly and decryptAssembly stay out of line because their stack
// checks are where a long run is preempted.

//go:noinline
func (s *Stream) encryptAssembly(dst, src []byte) {
	encryptAESNI(&s.key.enc, int(s.key.rounds), &s.iv, &dst[0], &src[0], len(src))
}

//go:noinline
func (s *Stream) decryptAssembly(dst, src []byte) {
	if k := s.key; k.kernel == cpu.VAES {
		decryptVAES(&k.dec, int(k.rounds), &s.iv, &dst[0], &src[0], len(src))
	} else {
		decryptAESNI(&k.dec, int(k.rounds), &s.iv, &dst[0], &src[0], len(src))
	}
}

func encryptAESNI(enc *schedule, rounds int, iv *[BlockSize]byte, dst, src *byte, n int) {
	switch rounds {
	case 10:
		encrypt128AESNI(enc, iv, dst, src, n)
	case 12:
		encrypt192AESNI(enc, iv, dst, src, n)
	default:
		encrypt256AESNI(enc, iv, dst, src, n)
	}
}

// In each kernel n is a positive number of bytes, in whole blocks.

//go:noescape
func expand128AESNI(enc *schedule, key *byte)

//go:noescape
func expand192AESNI(enc *schedule, key *byte)

//go:noescape
func expand256AESNI(enc *schedule, key *byte)

//go:noescape
func invertAESNI(dec, enc *schedule, rounds int)

//go:noescape
func encrypt128AESNI(enc *schedule, iv *[BlockSize]byte, dst, src *byte, n int)

//go:noescape
func encrypt192AESNI(enc *schedule, iv *[BlockSize]byte, dst, src *byte, n int)

//go:noescape
func encrypt256AESNI(enc *schedule, iv *[BlockSize]byte, dst, src *byte, n int)

//go:noescape
func decryptAESNI(dec *schedule, rounds int, iv *[BlockSize]byte, dst, src *byte, n int)

//go:noescape
func decryptVAES(dec *schedule, rounds int, iv *[BlockSize]byte, dst, src *byte, n int)

//go:noescape
func loadKeysAESNI(table *byte, lanes *[maxLanes]lane, mask uint)

//go:noescape
func encryptLanesAESNI(table *byte, lanes *[maxLanes]lane, busy uint, clock, n, rounds int)

//go:noescape
func encryptHalfLanesAESNI(table *byte, lanes *[maxLanes]lane, busy uint, clock, n, rounds int)

//go:noescape
func encryptMixedLanesAESNI(table *byte, lanes *[maxLanes]lane, busy uint, clock, n, rounds int)

//go:noescape
func loadKeysVAES(table *byte, lanes *[maxLanes]lane, mask uint)

//go:noescape
func encryptLanesVAES(table *byte, lanes *[maxLanes]lane, busy uint, clock, n, rounds int)

//go:noescape
func encryptHalfLanesVAES(table *byte, lanes *[maxLanes]lane, busy uint, clock, n, rounds int)

//go:noescape
func encryptMixedLanesVAES(table *byte, lanes *[maxLanes]lane, busy uint, clock, n, rounds int)

//go:noescape
func prefetch(later *Stream, key *Key, dst, src *byte)
