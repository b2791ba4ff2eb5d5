//go:build !purego

package shortsha

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

// Without SHA-NI a block takes so long that Go can join and pad the message, at any length.

// SumByBlocks is [Sum] on the AVX-512 kernel. It declines only if that is not in use.
func SumByBlocks[T Text](sum *[sha256.Size]byte, parts []T) bool {
	if cpu.BlockSHA256 {
		finish(sum, &initial, 0, parts)
	}
	return cpu.BlockSHA256
}

// MACByBlocks is [MAC] likewise.
func MACByBlocks[T Text](sum *[sha256.Size]byte, k *Key, parts []T) bool {
	if k.byBlocks {
		finish(sum, &k.inner, sha256.BlockSize, parts)
		finish(sum, &k.outer, sha256.BlockSize, [][]byte{sum[:]})
	}
	return k.byBlocks
}

type hasher struct {
	state state
	block [sha256.BlockSize]byte
}

// finish ends a hash that has absorbed length bytes, in whole blocks.
func finish[T Text](sum *[sha256.Size]byte, start *state, length uint64, parts []T) {
	h, filled := hasher{state: *start}, 0
	for _, part := range parts {
		length += uint64(len(part))
		for len(part) > 0 {
			n := copy(h.block[filled:], part)
			if filled, part = filled+n, part[n:]; filled == len(h.block) {
				h.compress()
				filled = 0
			}
		}
	}
	// FIPS 180-4, 5.1.1.
	if h.block[filled] = 0x80; filled >= len(h.block)-8 {
		h.compress()
	}
	binary.BigEndian.PutUint64(h.block[len(h.block)-8:], 8*length)
	h.compress()
	twoWords := func(at int) uint64 { return uint64(h.state[at+1])<<32 | uint64(h.state[at]) }
	binary.BigEndian.PutUint64(sum[0:], twoWords(2))
	binary.BigEndian.PutUint64(sum[8:], twoWords(6))
	binary.BigEndian.PutUint64(sum[16:], twoWords(0))
	binary.BigEndian.PutUint64(sum[24:], twoWords(4))
}

// compress leaves the block zero, which both wipes it and pads the next. It is
// out of line so that the last wipe is kept, and a long message can be preempted.
//
//go:noinline
func (h *hasher) compress() {
	blockAVX512(&h.state, &h.block)
	h.block = [sha256.BlockSize]byte{}
}
