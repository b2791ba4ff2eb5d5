//go:build !purego

package sha

import (
	"github.com/hotpath/hotpath/internal/cpu"
	"github.com/hotpath/hotpath/internal/lanes"
)

// A vector kernel costs the same however many of its lanes are in use, which is
// about as much as two chains cost one after the other.
const minVectorSHA2 = 3

func kernelSHA256AVX2(v *Variant[uint32]) lanes.Kernel[Chain[uint32]] {
	return lanes.Kernel[Chain[uint32]]{Width: 8, Slice: 144, Advance: func(chains []*Chain[uint32], n int) {
		if len(chains) < minVectorSHA2 {
			for _, c := range chains {
				iterate256AVX2x1(c, &v.constants, n)
			}
			return
		}
		var rows [32 * 8]uint32
		toRows(rows[:], chains)
		iterate256AVX2x8(&rows, &v.constants, n)
		fromRows(rows[:], chains)
	}}
}

func kernelSHA512(v *Variant[uint64], _ cpu.Kernel) lanes.Kernel[Chain[uint64]] {
	return lanes.Kernel[Chain[uint64]]{Width: 4, Slice: 128, Advance: func(chains []*Chain[uint64], n int) {
		if len(chains) < minVectorSHA2 {
			for _, c := range chains {
				iterate512AVX2x1(c, &v.constants, n)
			}
			return
		}
		var rows [32 * 4]uint64
		toRows(rows[:], chains)
		iterate512AVX2x4(&rows, &v.constants, n)
		fromRows(rows[:], chains)
	}}
}

// toRows gives each word of a Chain a row, and each chain a column.
func toRows[W Word](rows []W, chains []*Chain[W]) {
	width := len(rows) / 32
	for lane, c := range chains {
		for i := range 8 {
			at := i*width + lane
			rows[at], rows[at+8*width], rows[at+16*width], rows[at+24*width] = c.inner[i], c.outer[i], c.u[i], c.sum[i]
		}
	}
}

// fromRows copies back what a kernel changes, and wipes rows.
func fromRows[W Word](rows []W, chains []*Chain[W]) {
	width := len(rows) / 32
	for lane, c := range chains {
		for i := range 8 {
			c.u[i], c.sum[i] = rows[(16+i)*width+lane], rows[(24+i)*width+lane]
		}
	}
	wipe(rows)
}

//go:noescape
func iterate256AVX2x1(chain *Chain[uint32], c *constants, n int)

//go:noescape
func iterate256AVX2x8(rows *[32 * 8]uint32, c *constants, n int)

//go:noescape
func iterate512AVX2x1(chain *Chain[uint64], c *constants, n int)

//go:noescape
func iterate512AVX2x4(rows *[32 * 4]uint64, c *constants, n int)
