//go:build !purego

package pbkdf2sha

import (
	"crypto/sha256"
	"unsafe"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

var sha1Kernels = []cpu.Kernel[Constructor[uint32]]{
	{Name: "sha-ni-avx512-x16", Needs: cpu.SHANI | cpu.LevelAVX512, Impl: func(*Variant[uint32]) kernel[uint32] {
		return tiered(320, sha1SHANI(4), inRows[uint32](iterate1AVX512x8), inRows[uint32](iterate1AVX512x16))
	}},
	{Name: "sha-ni-avx2-x8", Needs: cpu.SHANI | cpu.LevelAVX2, Impl: func(*Variant[uint32]) kernel[uint32] {
		return tiered(384, sha1SHANI(5), inRows[uint32](iterate1AVX2x8))
	}},
	{Name: "sha-ni-x2", Needs: cpu.SHANI, Impl: func(*Variant[uint32]) kernel[uint32] {
		return tiered(512, sha1SHANI(2))
	}},
	{Name: "avx512-x16", Needs: cpu.LevelAVX512, Impl: func(*Variant[uint32]) kernel[uint32] {
		return tiered(224, inRows[uint32](iterate1AVX512x8), inRows[uint32](iterate1AVX512x16))
	}},
	{Name: "avx2-x8", Needs: cpu.LevelAVX2, Impl: func(*Variant[uint32]) kernel[uint32] {
		return tiered(384, inRows[uint32](iterate1AVX2x8))
	}},
}

var sha256Kernels = []cpu.Kernel[Constructor[uint32]]{
	// On Zen 5, sixteen chains in ZMM registers cost as much as nine on SHA-NI.
	{Name: "sha-ni-avx512-x16", Needs: cpu.SHANI | cpu.LevelAVX512, Suits: cpu.OnZen5, Impl: func(v *Variant[uint32]) kernel[uint32] {
		return tiered(224, sha256SHANI(v, 8, 4), vector(v, iterate256AVX512x16))
	}},
	// Intel cores are slow to mix SHA-NI's legacy encoding with AVX-512.
	{Name: "sha-ni-x16", Needs: cpu.SHANI | cpu.LevelAVX512, Suits: cpu.OnZen, Impl: func(v *Variant[uint32]) kernel[uint32] {
		wide := iterate256AVX512SHANIx16
		if v.size == sha256.Size224 {
			wide = iterate224AVX512SHANIx16
		}
		return kernel[uint32]{tiers: []tier[uint32]{sha256SHANI(v, 4, 4), inRows[uint32](wide)}, slice: 768, wideSlice: 192}
	}},
	{Name: "sha-ni-x4", Needs: cpu.SHANI, Suits: cpu.OnZen, Impl: onlySHANI(4)},
	// An Intel core starts a SHA256RNDS2 every third cycle at best, so nine
	// chains cost it no less than the 1,700 cycles of sixteen in ZMM registers.
	{Name: "sha-ni-avx512-x16", Needs: cpu.SHANI | cpu.LevelAVX512, Impl: func(v *Variant[uint32]) kernel[uint32] {
		return tiered(128, sha256SHANI(v, 8, 2), vector(v, iterate256AVX512x16))
	}},
	// Two lanes need no spills, so they cost nothing on a core whose SHA unit one chain already fills.
	{Name: "sha-ni-x2", Needs: cpu.SHANI, Impl: onlySHANI(2)},
	{Name: "sha-ni-x3", Needs: cpu.SHANI, Impl: onlySHANI(3)},
	{Name: "sha-ni-x1", Needs: cpu.SHANI, Impl: onlySHANI(1)},
	// A lone chain in vector registers waits on their latency, which Zen 5 doubled.
	{Name: "avx512-x16", Needs: cpu.LevelAVX512, Suits: cpu.OnZen5, Impl: func(v *Variant[uint32]) kernel[uint32] {
		return tiered(224, scalar(v, 1, iterate256AVX2x1), vector(v, iterate256AVX512x8), vector(v, iterate256AVX512x16))
	}},
	{Name: "avx512-x16", Needs: cpu.LevelAVX512, Impl: func(v *Variant[uint32]) kernel[uint32] {
		return tiered(96, paired(v, iterate256AVX512x1), vector(v, iterate256AVX512x8), vector(v, iterate256AVX512x16))
	}},
	{Name: "avx2-x8", Needs: cpu.LevelAVX2, Impl: func(v *Variant[uint32]) kernel[uint32] {
		return tiered(144, scalar(v, 2, iterate256AVX2x1), vector(v, iterate256AVX2x8))
	}},
}

var sha512Kernels = []cpu.Kernel[Constructor[uint64]]{
	{Name: "avx512-x8", Needs: cpu.LevelAVX512, Suits: cpu.OnZen, Impl: func(v *Variant[uint64]) kernel[uint64] {
		return tiered(112, scalar(v, 1, iterate512AVX2x1), vector(v, iterate512AVX512x4), vector(v, iterate512AVX512x8))
	}},
	{Name: "avx512-x8", Needs: cpu.LevelAVX512, Impl: func(v *Variant[uint64]) kernel[uint64] {
		return tiered(80, paired(v, iterate512AVX512x1), vector(v, iterate512AVX512x4), vector(v, iterate512AVX512x8))
	}},
	{Name: "avx2-x4", Needs: cpu.LevelAVX2, Impl: func(v *Variant[uint64]) kernel[uint64] {
		return tiered(128, scalar(v, 2, iterate512AVX2x1), vector(v, iterate512AVX2x4))
	}},
}

func sha1SHANI(most int) tier[uint32] { return inGroups(most, iterate1SHANIx1, iterate1SHANIx2) }

// sha256SHANI runs up to most chains, and interleaves up to atOnce of them.
func sha256SHANI(v *Variant[uint32], most, atOnce int) tier[uint32] {
	functions := []func(**Chain[uint32], int){iterate256SHANIx1, iterate256SHANIx2, iterate256SHANIx3, iterate256SHANIx4}
	if v.size == sha256.Size224 {
		functions = []func(**Chain[uint32], int){iterate224SHANIx1, iterate224SHANIx2, iterate224SHANIx3, iterate224SHANIx4}
	}
	return inGroups(most, functions[:atOnce]...)
}

func onlySHANI(width int) Constructor[uint32] {
	return func(v *Variant[uint32]) kernel[uint32] { return tiered(768, sha256SHANI(v, width, width)) }
}

// scalar runs up to most chains, one after another, in general registers.
func scalar[W Word](v *Variant[W], most int, iterate func(*Chain[W], *constants[W], int)) tier[W] {
	return inGroups(most, func(c **Chain[W], n int) { iterate(*c, v.constants, n) })
}

func vector[W Word, Rows any](v *Variant[W], iterate func(*Rows, *constants[W], int)) tier[W] {
	return inRows[W](func(rows *Rows, n int) { iterate(rows, v.constants, n) })
}

// pairedRows hold one chain. Each field takes the first four of its eight rows,
// as (e, c), (f, d), (g, a) and (h, b), with each word at the high end of its slot.
type pairedRows = [32][2]uint64

// paired runs one chain, with two of its words in each vector register.
func paired[W Word](v *Variant[W], iterate func(*pairedRows, *constants[W], int)) tier[W] {
	return tier[W]{1, int(unsafe.Sizeof(pairedRows{})), func(chains []*Chain[W], scratch unsafe.Pointer, n int) {
		rows, c, shift := (*pairedRows)(scratch), chains[0], slotShift[W]()
		for field, words := range [...]*[8]W{&c.inner, &c.outer, &c.u, &c.sum} {
			for i := range 4 {
				rows[8*field+i] = [2]uint64{uint64(words[4+i]) << shift, uint64(words[i^2]) << shift}
			}
		}
		iterate(rows, v.constants, n)
		for i := range 4 {
			c.u[4+i], c.u[i^2] = W(rows[16+i][0]>>shift), W(rows[16+i][1]>>shift)
			c.sum[4+i], c.sum[i^2] = W(rows[24+i][0]>>shift), W(rows[24+i][1]>>shift)
		}
		wipe(rows[:])
	}}
}

func iterate1SHANIx1(chains **Chain[uint32], n int)
func iterate1SHANIx2(chains **Chain[uint32], n int)
func iterate1AVX2x8(rows *[32 * 8]uint32, n int)
func iterate1AVX512x8(rows *[32 * 8]uint32, n int)
func iterate1AVX512x16(rows *[32 * 16]uint32, n int)

func iterate224SHANIx1(chains **Chain[uint32], n int)
func iterate224SHANIx2(chains **Chain[uint32], n int)
func iterate224SHANIx3(chains **Chain[uint32], n int)
func iterate224SHANIx4(chains **Chain[uint32], n int)
func iterate224AVX512SHANIx16(rows *[32 * 16]uint32, n int)

func iterate256SHANIx1(chains **Chain[uint32], n int)
func iterate256SHANIx2(chains **Chain[uint32], n int)
func iterate256SHANIx3(chains **Chain[uint32], n int)
func iterate256SHANIx4(chains **Chain[uint32], n int)
func iterate256AVX512SHANIx16(rows *[32 * 16]uint32, n int)
func iterate256AVX2x1(chain *Chain[uint32], c *constants[uint32], n int)
func iterate256AVX2x8(rows *[32 * 8]uint32, c *constants[uint32], n int)
func iterate256AVX512x1(rows *pairedRows, c *constants[uint32], n int)
func iterate256AVX512x8(rows *[32 * 8]uint32, c *constants[uint32], n int)
func iterate256AVX512x16(rows *[32 * 16]uint32, c *constants[uint32], n int)

func iterate512AVX2x1(chain *Chain[uint64], c *constants[uint64], n int)
func iterate512AVX2x4(rows *[32 * 4]uint64, c *constants[uint64], n int)
func iterate512AVX512x1(rows *pairedRows, c *constants[uint64], n int)
func iterate512AVX512x4(rows *[32 * 4]uint64, c *constants[uint64], n int)
func iterate512AVX512x8(rows *[32 * 8]uint64, c *constants[uint64], n int)
