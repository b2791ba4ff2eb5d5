//go:build !purego

package sha

import (
	"slices"

	"github.com/hotpath/hotpath/internal/cpu"
)

var widest = int(slices.Max(cpu.SHA256Kernels))

// Iterate advances one to four chains, or sixteen, by n iterations each.
func (v *Variant) Iterate(chains []*Chain, n int) {
	switch {
	case n <= 0:
	case len(chains) > widest:
		v.iterateGeneric(chains, n)
	case len(chains) == int(cpu.Wide):
		v.iterateWide((*[cpu.Wide]*Chain)(chains), n)
	case v == SHA224:
		iterate224SHANI[len(chains)-1](&chains[0], n)
	default:
		iterate256SHANI[len(chains)-1](&chains[0], n)
	}
}

// transposed has a row for each word of a Chain and a column for each chain.
type transposed [32][cpu.Wide]uint32

func (v *Variant) iterateWide(chains *[cpu.Wide]*Chain, n int) {
	var rows transposed
	for lane, c := range chains {
		for i := range 8 {
			rows[i][lane], rows[8+i][lane], rows[16+i][lane], rows[24+i][lane] = c.inner[i], c.outer[i], c.u[i], c.sum[i]
		}
	}
	if v == SHA224 {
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
	iterate256SHANI = [cpu.Interleaved]func(**Chain, int){iterate256SHANIx1, iterate256SHANIx2, iterate256SHANIx3, iterate256SHANIx4}
	iterate224SHANI = [cpu.Interleaved]func(**Chain, int){iterate224SHANIx1, iterate224SHANIx2, iterate224SHANIx3, iterate224SHANIx4}
)

// Each kernel reads as many pointers at chains as it has lanes. n must be positive.

func iterate256SHANIx1(chains **Chain, n int)
func iterate256SHANIx2(chains **Chain, n int)
func iterate256SHANIx3(chains **Chain, n int)
func iterate256SHANIx4(chains **Chain, n int)
func iterate224SHANIx1(chains **Chain, n int)
func iterate224SHANIx2(chains **Chain, n int)
func iterate224SHANIx3(chains **Chain, n int)
func iterate224SHANIx4(chains **Chain, n int)

//go:noescape
func iterate256AVX512SHANIx16(rows *transposed, n int)

//go:noescape
func iterate224AVX512SHANIx16(rows *transposed, n int)
