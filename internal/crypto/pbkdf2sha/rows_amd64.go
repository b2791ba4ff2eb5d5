//go:build !purego

package pbkdf2sha

import "github.com/hotpath/hotpath/internal/crypto/lanes"

// A tier is the quickest code for up to so many chains. A vector function costs
// the same however many of its lanes are in use, so few chains get a narrower
// one. That also keeps a quiet server off ZMM registers, for which some Intel
// cores lower their clock. BenchmarkKernels shows where each tier ends.
type tier[W Word] struct {
	most    int
	advance func(chains []*Chain[W], n int)
}

// tiered makes one kernel of tiers, which come narrowest first.
func tiered[W Word](slice int, tiers ...tier[W]) lanes.Kernel[Chain[W]] {
	return lanes.Kernel[Chain[W]]{Width: tiers[len(tiers)-1].most, Slice: slice, Advance: func(chains []*Chain[W], n int) {
		fitting := tiers
		for len(chains) > fitting[0].most {
			fitting = fitting[1:]
		}
		fitting[0].advance(chains, n)
	}}
}

// inGroups runs any number of chains through functions for 1, 2 and so on.
func inGroups[W Word](functions ...func(**Chain[W], int)) func([]*Chain[W], int) {
	return func(chains []*Chain[W], n int) {
		for len(chains) > 0 {
			size := min(len(chains), len(functions))
			functions[size-1](&chains[0], n)
			chains = chains[size:]
		}
	}
}

// inRows calls iterate with a row of rows for each word of a Chain and a column
// for each chain, then copies back what it changes and wipes rows.
func inRows[W Word](rows []W, chains []*Chain[W], iterate func()) {
	width := len(rows) / 32
	for lane, c := range chains {
		for i := range 8 {
			at := i*width + lane
			rows[at], rows[at+8*width], rows[at+16*width], rows[at+24*width] = c.inner[i], c.outer[i], c.u[i], c.sum[i]
		}
	}
	iterate()
	for lane, c := range chains {
		for i := range 8 {
			c.u[i], c.sum[i] = rows[(16+i)*width+lane], rows[(24+i)*width+lane]
		}
	}
	wipe(rows)
}

// inPairs is [inRows] for one chain. Each field takes the first four of its
// eight rows, as (e, c), (f, d), (g, a) and (h, b), in slots like the constants'.
func inPairs[W Word](rows *[32][2]uint64, c *Chain[W], iterate func()) {
	shift := slotShift[W]()
	for field, words := range [...]*[8]W{&c.inner, &c.outer, &c.u, &c.sum} {
		for i := range 4 {
			rows[8*field+i] = [2]uint64{uint64(words[4+i]) << shift, uint64(words[i^2]) << shift}
		}
	}
	iterate()
	for i := range 4 {
		c.u[4+i], c.u[i^2] = W(rows[16+i][0]>>shift), W(rows[16+i][1]>>shift)
		c.sum[4+i], c.sum[i^2] = W(rows[24+i][0]>>shift), W(rows[24+i][1]>>shift)
	}
	wipe(rows[:])
}
