//go:build !purego

package pbkdf2sha

import (
	"github.com/hotpath/hotpath/internal/crypto/cpu"
	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

func kernelSHA1(_ *Variant[uint32], name cpu.Kernel) lanes.Kernel[Chain[uint32]] {
	shaNI := tier[uint32]{5, inGroups(iterate1SHANIx1, iterate1SHANIx2)}
	avx2 := tier[uint32]{8, func(chains []*Chain[uint32], n int) {
		var rows [32 * 8]uint32
		inRows(rows[:], chains, func() { iterate1AVX2x8(&rows, n) })
	}}
	ymm := tier[uint32]{8, func(chains []*Chain[uint32], n int) {
		var rows [32 * 8]uint32
		inRows(rows[:], chains, func() { iterate1AVX512x8(&rows, n) })
	}}
	zmm := tier[uint32]{16, func(chains []*Chain[uint32], n int) {
		var rows [32 * 16]uint32
		inRows(rows[:], chains, func() { iterate1AVX512x16(&rows, n) })
	}}
	switch name {
	case cpu.SHANIx2:
		return tiered(512, tier[uint32]{2, shaNI.advance})
	case cpu.AVX2x8:
		return tiered(384, avx2)
	case cpu.SHANIAndAVX2:
		return tiered(384, shaNI, avx2)
	case cpu.AVX512x16:
		return tiered(224, ymm, zmm)
	}
	return tiered(320, shaNI, ymm, zmm)
}

func iterate1SHANIx1(chains **Chain[uint32], n int)
func iterate1SHANIx2(chains **Chain[uint32], n int)

//go:noescape
func iterate1AVX2x8(rows *[32 * 8]uint32, n int)

//go:noescape
func iterate1AVX512x8(rows *[32 * 8]uint32, n int)

//go:noescape
func iterate1AVX512x16(rows *[32 * 16]uint32, n int)
