//go:build !purego

package pbkdf2sha

import (
	"github.com/hotpath/hotpath/internal/crypto/cpu"
	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

// Assembly cannot be preempted, so each kernel's slice takes about 90 µs. Every
// function in assembly needs a positive n.

func kernelSHA256(v *Variant[uint32], name cpu.Kernel) lanes.Kernel[Chain[uint32]] {
	scalar := tier[uint32]{2, func(chains []*Chain[uint32], n int) {
		for _, c := range chains {
			iterate256AVX2x1(c, &v.constants, n)
		}
	}}
	avx2 := tier[uint32]{8, func(chains []*Chain[uint32], n int) {
		var rows [32 * 8]uint32
		inRows(rows[:], chains, func() { iterate256AVX2x8(&rows, &v.constants, n) })
	}}
	paired := tier[uint32]{1, func(chains []*Chain[uint32], n int) {
		var rows [32][2]uint64
		inPairs(&rows, chains[0], func() { iterate256AVX512x1(&rows, &v.constants, n) })
	}}
	ymm := tier[uint32]{8, func(chains []*Chain[uint32], n int) {
		var rows [32 * 8]uint32
		inRows(rows[:], chains, func() { iterate256AVX512x8(&rows, &v.constants, n) })
	}}
	zmm := tier[uint32]{16, func(chains []*Chain[uint32], n int) {
		var rows [32 * 16]uint32
		inRows(rows[:], chains, func() { iterate256AVX512x16(&rows, &v.constants, n) })
	}}
	switch name {
	case cpu.AVX2x8:
		return tiered(144, scalar, avx2)
	case cpu.AVX512x16:
		return tiered(96, paired, ymm, zmm)
	case cpu.SHANIAndAVX512:
		// An Intel core starts a SHA256RNDS2 every third cycle at best, so nine
		// chains cost it no less than the 1,700 cycles of sixteen in ZMM registers.
		return tiered(128, tier[uint32]{8, inGroups(interleaved(v)[:2]...)}, zmm)
	}
	return kernelSHANI(v, name)
}

func kernelSHA512(v *Variant[uint64], name cpu.Kernel) lanes.Kernel[Chain[uint64]] {
	scalar := tier[uint64]{2, func(chains []*Chain[uint64], n int) {
		for _, c := range chains {
			iterate512AVX2x1(c, &v.constants, n)
		}
	}}
	avx2 := tier[uint64]{4, func(chains []*Chain[uint64], n int) {
		var rows [32 * 4]uint64
		inRows(rows[:], chains, func() { iterate512AVX2x4(&rows, &v.constants, n) })
	}}
	paired := tier[uint64]{1, func(chains []*Chain[uint64], n int) {
		var rows [32][2]uint64
		inPairs(&rows, chains[0], func() { iterate512AVX512x1(&rows, &v.constants, n) })
	}}
	ymm := tier[uint64]{4, func(chains []*Chain[uint64], n int) {
		var rows [32 * 4]uint64
		inRows(rows[:], chains, func() { iterate512AVX512x4(&rows, &v.constants, n) })
	}}
	zmm := tier[uint64]{8, func(chains []*Chain[uint64], n int) {
		var rows [32 * 8]uint64
		inRows(rows[:], chains, func() { iterate512AVX512x8(&rows, &v.constants, n) })
	}}
	switch {
	case name == cpu.AVX2x4:
		return tiered(128, scalar, avx2)
	case cpu.Zen:
		// A lone chain in vectors waits on their latency, which Zen 5 doubled.
		return tiered(112, tier[uint64]{1, scalar.advance}, ymm, zmm)
	}
	return tiered(80, paired, ymm, zmm)
}

//go:noescape
func iterate256AVX2x1(chain *Chain[uint32], c *constants, n int)

//go:noescape
func iterate256AVX2x8(rows *[32 * 8]uint32, c *constants, n int)

//go:noescape
func iterate256AVX512x1(rows *[32][2]uint64, c *constants, n int)

//go:noescape
func iterate256AVX512x8(rows *[32 * 8]uint32, c *constants, n int)

//go:noescape
func iterate256AVX512x16(rows *[32 * 16]uint32, c *constants, n int)

//go:noescape
func iterate512AVX2x1(chain *Chain[uint64], c *constants, n int)

//go:noescape
func iterate512AVX2x4(rows *[32 * 4]uint64, c *constants, n int)

//go:noescape
func iterate512AVX512x1(rows *[32][2]uint64, c *constants, n int)

//go:noescape
func iterate512AVX512x4(rows *[32 * 4]uint64, c *constants, n int)

//go:noescape
func iterate512AVX512x8(rows *[32 * 8]uint64, c *constants, n int)
