//go:build !purego

package aescbc

import (
	"math/bits"
	"unsafe"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

const (
	armv8     = firstInAssembly + iota
	armv8SHA3 // decrypts with that extension's three-way XOR
)

var assemblyKernels = []cpu.Kernel[ID]{
	{Name: "armv8-sha3", Needs: cpu.NEON | cpu.AES | cpu.SHA3, Impl: armv8SHA3},
	{Name: "armv8", Needs: cpu.NEON | cpu.AES, Impl: armv8},
}

func genericSuits(cpu.Features) bool { return true }

const (
	maxLanes = 8
	// A register holds one block, so the lanes read each key's own schedule.
	tableBytes = 0
)

// width is the number of lanes. The cores that lack SHA-3 have at most two AES units,
// which four lanes fill.
func (id ID) width() int {
	if id == armv8SHA3 {
		return maxLanes
	}
	return maxLanes / 2
}

// JobCost is about the length in bytes from which a job gains from a lane. With one
// AES unit, as in a Neoverse N1, a lane saves at most two fifths of the time.
func (id ID) JobCost() int {
	if id == armv8SHA3 {
		return 128
	}
	return 960
}

// A schedule has the first round key in slot 0 and ends in slot 14 whatever the
// key's size, so a shorter key skips early slots.
type schedule [15][BlockSize]byte

func expand(enc, dec *schedule, key []byte, _ int) {
	switch len(key) {
	case 16:
		expand128AES(enc, dec, &key[0])
	case 24:
		expand192AES(enc, dec, &key[0])
	default:
		expand256AES(enc, dec, &key[0])
	}
}

// encryptAssembly and decryptAssembly stay out of line because their stack
// checks are where a long run is preempted.

//go:noinline
func (s *Stream) encryptAssembly(dst, src []byte) {
	encryptAES(&s.key.enc, int(s.key.rounds), &s.iv, &dst[0], &src[0], len(src))
}

//go:noinline
func (s *Stream) decryptAssembly(dst, src []byte) {
	if k := s.key; k.kernel == armv8SHA3 {
		decryptAESSHA3(&k.dec, int(k.rounds), &s.iv, &dst[0], &src[0], len(src))
	} else {
		decryptAES(&k.dec, int(k.rounds), &s.iv, &dst[0], &src[0], len(src))
	}
}

func encryptBlocks(enc *schedule, rounds int, iv *[BlockSize]byte, dst, src *byte, n int) {
	encryptAES(enc, rounds, iv, dst, src, n)
}

// operands are where a busy lane has got to.
type operands struct {
	enc      *schedule
	iv       *[BlockSize]byte
	dst, src unsafe.Pointer
}

// The kernels take each lane's number of rounds in four bits. Those numbers are
// even, which leaves the lowest bit to say that they differ.
const mixedSizes = 1

// interleave encrypts n bytes in every busy lane. mixed is set if their keys differ in size.
func (l *Lanes) interleave(_ *byte, n, _ int, mixed bool) {
	var (
		busy  [maxLanes]operands
		sizes uint
	)
	if mixed {
		sizes = mixedSizes
	}
	count := (bits.OnesCount(l.busy) + 1) &^ 1
	for i, left := 0, l.busy; i < count; i++ {
		o := &l.lanes[bits.TrailingZeros(left)]
		done := l.clock - o.start
		busy[i] = operands{o.enc, o.iv, unsafe.Add(unsafe.Pointer(o.dst), done), unsafe.Add(unsafe.Pointer(o.src), done)} //nolint:gosec // A busy lane has bytes left.
		sizes |= uint(o.rounds) << (4 * i)
		// A spare lane repeats the last one, and writes the same bytes as it does.
		if rest := left & (left - 1); rest != 0 {
			left = rest
		}
	}
	switch count {
	case 2:
		encryptLanesAESx2((*[2]operands)(busy[:]), sizes, n)
	case 4:
		encryptLanesAESx4((*[4]operands)(busy[:]), sizes, n)
	case 6:
		encryptLanesAESx6((*[6]operands)(busy[:]), sizes, n)
	default:
		encryptLanesAESx8(&busy, sizes, n)
	}
}

// In each kernel n is a positive number of bytes, in whole blocks.

//go:noescape
func expand128AES(enc, dec *schedule, key *byte)

//go:noescape
func expand192AES(enc, dec *schedule, key *byte)

//go:noescape
func expand256AES(enc, dec *schedule, key *byte)

//go:noescape
func encryptAES(keys *schedule, rounds int, iv *[BlockSize]byte, dst, src *byte, n int)

//go:noescape
func decryptAES(keys *schedule, rounds int, iv *[BlockSize]byte, dst, src *byte, n int)

//go:noescape
func decryptAESSHA3(keys *schedule, rounds int, iv *[BlockSize]byte, dst, src *byte, n int)

//go:noescape
func encryptLanesAESx2(lanes *[2]operands, sizes uint, n int)

//go:noescape
func encryptLanesAESx4(lanes *[4]operands, sizes uint, n int)

//go:noescape
func encryptLanesAESx6(lanes *[6]operands, sizes uint, n int)

//go:noescape
func encryptLanesAESx8(lanes *[8]operands, sizes uint, n int)

//go:noescape
func prefetch(later *Stream, key *Key, dst, src *byte)
