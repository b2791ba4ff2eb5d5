//go:build !purego

package sha

import (
	"github.com/hotpath/hotpath/internal/cpu"
	"github.com/hotpath/hotpath/internal/lanes"
)

// minVectorSHA1 is the fewest chains on which AVX2 beats SHA-NI.
const minVectorSHA1 = 6

func kernelSHA1(_ *Variant[uint32], name cpu.Kernel) lanes.Kernel[Chain[uint32]] {
	switch name {
	case cpu.SHANIx2:
		return lanes.Kernel[Chain[uint32]]{Width: 2, Slice: 512, Advance: iterate1SHANI}
	case cpu.AVX2x8:
		return lanes.Kernel[Chain[uint32]]{Width: 8, Slice: 384, Advance: iterate1AVX2}
	}
	return lanes.Kernel[Chain[uint32]]{Width: 8, Slice: 384, Advance: func(chains []*Chain[uint32], n int) {
		if len(chains) < minVectorSHA1 {
			iterate1SHANI(chains, n)
		} else {
			iterate1AVX2(chains, n)
		}
	}}
}

func iterate1SHANI(chains []*Chain[uint32], n int) {
	for ; len(chains) >= 2; chains = chains[2:] {
		iterate1SHANIx2(&chains[0], n)
	}
	if len(chains) == 1 {
		iterate1SHANIx1(&chains[0], n)
	}
}

func iterate1AVX2(chains []*Chain[uint32], n int) {
	var rows [32 * 8]uint32
	toRows(rows[:], chains)
	iterate1AVX2x8(&rows, n)
	fromRows(rows[:], chains)
}

func iterate1SHANIx1(chains **Chain[uint32], n int)
func iterate1SHANIx2(chains **Chain[uint32], n int)

//go:noescape
func iterate1AVX2x8(rows *[32 * 8]uint32, n int)
