//go:build !purego

package aescbc

import "github.com/hotpath/hotpath/internal/crypto/cpu"

const (
	aesNI = firstInAssembly + iota // one block per register
	vaes                           // two blocks per register
)

var assemblyKernels = []cpu.Kernel[ID]{
	{Name: "vaes", Needs: cpu.AES | cpu.VAES | cpu.AVX | cpu.AVX2, Impl: vaes},
	{Name: "aes-ni", Needs: cpu.AES | cpu.AVX, Impl: aesNI},
}

// An x86 core cannot forward the generic kernel's two word stores to one load,
// which costs a tenth of the time when the rounds are in hardware.
func genericSuits(f cpu.Features) bool { return !f.Has(cpu.AES) }

// The assembly depends on these.
const (
	maxLanes   = 16
	tableBytes = 16 * maxLanes * BlockSize
)

// JobCost is about what it costs to give a job a lane, in bytes encrypted alone.
func (ID) JobCost() int { return 32 }

// width is the number of lanes.
func (id ID) width() int {
	if id == vaes {
		return maxLanes
	}
	return maxLanes / 2
}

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
	encryptBlocks(&s.key.enc, int(s.key.rounds), &s.iv, &dst[0], &src[0], len(src))
}

//go:noinline
func (s *Stream) decryptAssembly(dst, src []byte) {
	if k := s.key; k.kernel == vaes {
		decryptVAES(&k.dec, int(k.rounds), &s.iv, &dst[0], &src[0], len(src))
	} else {
		decryptAESNI(&k.dec, int(k.rounds), &s.iv, &dst[0], &src[0], len(src))
	}
}

func encryptBlocks(enc *schedule, rounds int, iv *[BlockSize]byte, dst, src *byte, n int) {
	switch rounds {
	case 10:
		encrypt128AESNI(enc, iv, dst, src, n)
	case 12:
		encrypt192AESNI(enc, iv, dst, src, n)
	default:
		encrypt256AESNI(enc, iv, dst, src, n)
	}
}

// interleave encrypts n bytes in every busy lane. rounds is the least that any of
// them takes, and mixed is set if some take more.
func (l *Lanes) interleave(table *byte, n, rounds int, mixed bool) {
	if l.kernel == vaes {
		if l.fresh != 0 {
			loadKeysVAES(table, &l.lanes, l.fresh)
		}
		switch {
		case mixed:
			encryptMixedLanesVAES(table, &l.lanes, l.busy, l.clock, n, rounds)
		case l.busy < 1<<(maxLanes/2):
			encryptHalfLanesVAES(table, &l.lanes, l.busy, l.clock, n, rounds)
		default:
			encryptLanesVAES(table, &l.lanes, l.busy, l.clock, n, rounds)
		}
	} else {
		if l.fresh != 0 {
			loadKeysAESNI(table, &l.lanes, l.fresh)
		}
		switch {
		case mixed:
			encryptMixedLanesAESNI(table, &l.lanes, l.busy, l.clock, n, rounds)
		case l.busy < 1<<(maxLanes/4):
			encryptHalfLanesAESNI(table, &l.lanes, l.busy, l.clock, n, rounds)
		default:
			encryptLanesAESNI(table, &l.lanes, l.busy, l.clock, n, rounds)
		}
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
