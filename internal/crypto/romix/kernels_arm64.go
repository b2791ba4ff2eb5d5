//go:build !purego

package romix

import (
	"github.com/hotpath/hotpath/internal/crypto/cpu"
	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

var assemblyKernels = []cpu.Kernel[Constructor]{
	{Name: "neon-sha3-x6", Needs: cpu.NEON | cpu.SHA3, Impl: upTo(6, true)},
	{Name: "neon-x6", Needs: cpu.NEON, Impl: upTo(6, false)},
	{Name: "scalar-x1", Needs: cpu.NEON, Impl: upTo(1, false)},
}

// upTo gives up lanes, and then assembly, at an r where one call would take over 100 µs.
func upTo(width int, useSHA3 bool) Constructor {
	advance := func(mixes []**Mix, steps int) { advanceNEON(mixes, steps, useSHA3) }
	return func(r int) lanes.Kernel[*Mix] {
		switch {
		case r > sliceR:
			return inGo(r)
		case r*width > sliceR:
			return inAssembly(1, advance)(r)
		}
		return inAssembly(width, advance)(r)
	}
}

func advanceNEON(mixes []**Mix, steps int, useSHA3 bool) {
	var all [6]operands
	rows, r := all[:len(mixes)], len((*mixes[0]).x)/2
	for range steps {
		nextRows(rows, mixes)
		switch {
		case len(rows) < 3: // Two scalar blocks take no longer than one in NEON.
			for i := range rows {
				blockMixScalarx1(&rows[i], r)
			}
		case useSHA3:
			blockMixSHA3(rows, r)
		default:
			blockMixNEON(rows, r)
		}
	}
}

func blockMixNEON(rows []operands, r int) {
	switch len(rows) {
	case 3:
		blockMixNEONx3((*[3]operands)(rows), r)
	case 4:
		blockMixNEONx4((*[4]operands)(rows), r)
	case 5:
		blockMixNEONx5((*[5]operands)(rows), r)
	default:
		blockMixNEONx6((*[6]operands)(rows), r)
	}
}

func blockMixSHA3(rows []operands, r int) {
	switch len(rows) {
	case 3:
		blockMixSHA3x3((*[3]operands)(rows), r)
	case 4:
		blockMixSHA3x4((*[4]operands)(rows), r)
	case 5:
		blockMixSHA3x5((*[5]operands)(rows), r)
	default:
		blockMixSHA3x6((*[6]operands)(rows), r)
	}
}

// wipe is kept out of line so that a caller has a point at which to be preempted.
// Go clears with DC ZVA, which does not read the memory first.
//
//go:noinline
func wipe(blocks []Block, _ bool) { clear(blocks) }

//go:noescape
func blockMixScalarx1(lanes *operands, r int)

//go:noescape
func blockMixNEONx3(lanes *[3]operands, r int)

//go:noescape
func blockMixNEONx4(lanes *[4]operands, r int)

//go:noescape
func blockMixNEONx5(lanes *[5]operands, r int)

//go:noescape
func blockMixNEONx6(lanes *[6]operands, r int)

//go:noescape
func blockMixSHA3x3(lanes *[3]operands, r int)

//go:noescape
func blockMixSHA3x4(lanes *[4]operands, r int)

//go:noescape
func blockMixSHA3x5(lanes *[5]operands, r int)

//go:noescape
func blockMixSHA3x6(lanes *[6]operands, r int)
