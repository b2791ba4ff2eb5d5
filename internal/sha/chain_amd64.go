//go:build !purego

package sha

import (
	"crypto/sha256"
	"slices"

	"github.com/hotpath/hotpath/internal/cpu"
	"github.com/hotpath/hotpath/internal/lanes"
)

// Assembly cannot be preempted, so each kernel's slice takes about 90 µs. Every
// function in assembly needs a positive n.

func kernelSHA256(v *Variant[uint32], name cpu.Kernel) lanes.Kernel[Chain[uint32]] {
	if name == cpu.AVX2x8 {
		return kernelSHA256AVX2(v)
	}
	width := cpu.SHA256Kernels[slices.IndexFunc(cpu.SHA256Kernels, func(k cpu.SHA256Kernel) bool { return k.Kernel() == name })]
	interleaved := &iterate256SHANI
	if v.size == sha256.Size224 {
		interleaved = &iterate224SHANI
	}
	k := lanes.Kernel[Chain[uint32]]{Width: int(min(width, cpu.Interleaved)), Slice: 768, Advance: func(chains []*Chain[uint32], n int) {
		if len(chains) == int(cpu.Wide) {
			iterateWide(v, (*[cpu.Wide]*Chain[uint32])(chains), n)
		} else {
			interleaved[len(chains)-1](&chains[0], n)
		}
	}}
	if width == cpu.Wide {
		k.Wide, k.WideSlice = int(width), 192
	}
	return k
}

// transposed has a row for each word of a Chain and a column for each chain.
type transposed [32][cpu.Wide]uint32

func iterateWide(v *Variant[uint32], chains *[cpu.Wide]*Chain[uint32], n int) {
	var rows transposed
	for lane, c := range chains {
		for i := range 8 {
			rows[i][lane], rows[8+i][lane], rows[16+i][lane], rows[24+i][lane] = c.inner[i], c.outer[i], c.u[i], c.sum[i]
		}
	}
	if v.size == sha256.Size224 {
		iterate224AVX512SHANIx16(&rows, n)
	} else {
		iterate256AVX512SHANIx16(&rows, n)
	}
	for lane, c := range chains {
		for i := range 8 {
			c.u[i], c.sum[i] = rows[16+i][lane], rows[24+i][lane]
		}
	}
	wipe(rows[:])
}

var (
	iterate256SHANI = [cpu.Interleaved]func(**Chain[uint32], int){iterate256SHANIx1, iterate256SHANIx2, iterate256SHANIx3, iterate256SHANIx4}
	iterate224SHANI = [cpu.Interleaved]func(**Chain[uint32], int){iterate224SHANIx1, iterate224SHANIx2, iterate224SHANIx3, iterate224SHANIx4}
)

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
func iterate256AVX512SHANIx16(rows *transposed, n int)

//go:noescape
func iterate224AVX512SHANIx16(rows *transposed, n int)
