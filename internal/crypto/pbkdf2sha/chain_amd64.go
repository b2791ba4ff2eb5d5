//go:build !purego

package pbkdf2sha

import (
	"crypto/sha256"
	"slices"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

func kernelSHANI(v *Variant[uint32], name cpu.Kernel) lanes.Kernel[Chain[uint32]] {
	width := cpu.SHA256Kernels[slices.IndexFunc(cpu.SHA256Kernels, func(k cpu.SHA256Kernel) bool { return k.Kernel() == name })]
	narrow := interleaved(v)
	k := lanes.Kernel[Chain[uint32]]{Width: int(min(width, cpu.Interleaved)), Slice: 768, Advance: func(chains []*Chain[uint32], n int) {
		if len(chains) == int(cpu.Wide) {
			iterateWide(v, chains, n)
		} else {
			narrow[len(chains)-1](&chains[0], n)
		}
	}}
	if width == cpu.Wide {
		k.Wide, k.WideSlice = int(width), 192
	}
	return k
}

func iterateWide(v *Variant[uint32], chains []*Chain[uint32], n int) {
	var rows [32 * cpu.Wide]uint32
	inRows(rows[:], chains, func() {
		if v.size == sha256.Size224 {
			iterate224AVX512SHANIx16(&rows, n)
		} else {
			iterate256AVX512SHANIx16(&rows, n)
		}
	})
}

// interleaved returns the functions for one to four chains on SHA-NI alone.
func interleaved(v *Variant[uint32]) []func(**Chain[uint32], int) {
	if v.size == sha256.Size224 {
		return []func(**Chain[uint32], int){iterate224SHANIx1, iterate224SHANIx2, iterate224SHANIx3, iterate224SHANIx4}
	}
	return []func(**Chain[uint32], int){iterate256SHANIx1, iterate256SHANIx2, iterate256SHANIx3, iterate256SHANIx4}
}

// Each of these reads as many pointers at chains as it has lanes.

func iterate256SHANIx1(chains **Chain[uint32], n int)
func iterate256SHANIx2(chains **Chain[uint32], n int)
func iterate256SHANIx3(chains **Chain[uint32], n int)
func iterate256SHANIx4(chains **Chain[uint32], n int)
func iterate224SHANIx1(chains **Chain[uint32], n int)
func iterate224SHANIx2(chains **Chain[uint32], n int)
func iterate224SHANIx3(chains **Chain[uint32], n int)
func iterate224SHANIx4(chains **Chain[uint32], n int)

//go:noescape
func iterate256AVX512SHANIx16(rows *[32 * cpu.Wide]uint32, n int)

//go:noescape
func iterate224AVX512SHANIx16(rows *[32 * cpu.Wide]uint32, n int)
