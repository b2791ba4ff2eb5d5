//go:build !purego

package romix

import (
	"unsafe"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

var assemblyKernels = []cpu.Kernel[Constructor]{
	{Name: "avx512-x8", Needs: cpu.LevelAVX512, Suits: cpu.OnZen5, Impl: inAssembly(8, advanceZen5)},
	{Name: "avx512-x8", Needs: cpu.LevelAVX512, Impl: inAssembly(8, advanceAVX512)},
	{Name: "avx2-x6", Needs: cpu.LevelAVX2, Impl: inAssembly(6, advanceAVX2)},
	{Name: "sse2-x1", Needs: cpu.SSE2, Impl: inAssembly(1, advanceAVX2)},
}

// advanceAVX2 needs only SSE2 for one mix.
func advanceAVX2(mixes []**Mix, steps int) {
	var lanes [6]operands
	r := len((*mixes[0]).x) / 2
	for range steps {
		switch len(mixes) {
		case 1:
			nextRows(lanes[:1], mixes)
			blockMixSSE2x1(&lanes[0], r)
		case 2:
			nextRows(lanes[:2], mixes)
			blockMixAVX2x2((*[2]operands)(lanes[:]), r)
		case 3, 4:
			nextRows(lanes[:4], mixes)
			blockMixAVX2x4((*[4]operands)(lanes[:]), r)
		default:
			nextRows(lanes[:], mixes)
			blockMixAVX2x6(&lanes, r)
		}
	}
}

func advanceAVX512(mixes []**Mix, steps int) {
	var lanes [8]operands
	r := len((*mixes[0]).x) / 2
	for range steps {
		switch len(mixes) {
		case 1:
			nextRows(lanes[:1], mixes)
			blockMixAVX512x1(&lanes[0], r)
		case 2:
			nextRows(lanes[:2], mixes)
			blockMixAVX512x2((*[2]operands)(lanes[:]), r)
		case 3, 4:
			nextRows(lanes[:4], mixes)
			blockMixAVX512x4((*[4]operands)(lanes[:]), r)
		case 5, 6:
			nextRows(lanes[:6], mixes)
			blockMixAVX512x6((*[6]operands)(lanes[:]), r)
		default:
			nextRows(lanes[:], mixes)
			blockMixAVX512x8(&lanes, r)
		}
	}
}

// advanceZen5 runs a lone mix in general registers, because it waits on the latency of each step.
func advanceZen5(mixes []**Mix, steps int) {
	if len(mixes) > 1 {
		advanceAVX512(mixes, steps)
		return
	}
	var lanes [1]operands
	for range steps {
		nextRows(lanes[:], mixes)
		blockMixScalarx1(&lanes[0], len((*mixes[0]).x)/2)
	}
}

// wipe is kept out of line so that a caller has a point at which to be preempted.
//
//go:noinline
func wipe(blocks []Block, uncached bool) {
	if uncached && uintptr(unsafe.Pointer(&blocks[0]))%16 == 0 { //nolint:gosec // Only the alignment is read.
		wipeSSE2(&blocks[0], len(blocks))
	} else {
		clear(blocks)
	}
}

//go:noescape
func wipeSSE2(blocks *Block, n int)

//go:noescape
func blockMixScalarx1(lanes *operands, r int)

//go:noescape
func blockMixSSE2x1(lanes *operands, r int)

//go:noescape
func blockMixAVX2x2(lanes *[2]operands, r int)

//go:noescape
func blockMixAVX2x4(lanes *[4]operands, r int)

//go:noescape
func blockMixAVX2x6(lanes *[6]operands, r int)

//go:noescape
func blockMixAVX512x1(lanes *operands, r int)

//go:noescape
func blockMixAVX512x2(lanes *[2]operands, r int)

//go:noescape
func blockMixAVX512x4(lanes *[4]operands, r int)

//go:noescape
func blockMixAVX512x6(lanes *[6]operands, r int)

//go:noescape
func blockMixAVX512x8(lanes *[8]operands, r int)
