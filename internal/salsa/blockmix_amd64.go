//go:build !purego

package salsa

import (
	"unsafe"

	"github.com/hotpath/hotpath/internal/cpu"
)

// operands are the starts of the arguments of [blockMixGeneric].
type operands struct{ out, in, mask *Block }

func assembly(name cpu.Kernel) (width int, advance func([]**Mix, int)) {
	if name == cpu.SSE2x1 {
		return 1, advanceSIMD
	}
	return 6, advanceSIMD
}

// advanceSIMD needs AVX2 for more than one mix. It leaves the choice of rows to
// Go, which checks their bounds and can be preempted between steps.
func advanceSIMD(mixes []**Mix, steps int) {
	var lanes [6]operands
	r := len((*mixes[0]).x) / 2
	for range steps {
		for i, m := range mixes {
			out, in, mask := (*m).next()
			lanes[i] = operands{&out[0], &in[0], &mask[0]}
		}
		if count := len(mixes); count%2 == 1 {
			lanes[count] = lanes[count-1] // both write the same bytes
		}
		switch len(mixes) {
		case 1:
			blockMixSSE2x1(&lanes[0], r)
		case 2:
			blockMixAVX2x2((*[2]operands)(lanes[:]), r)
		case 3, 4:
			blockMixAVX2x4((*[4]operands)(lanes[:]), r)
		default:
			blockMixAVX2x6(&lanes, r)
		}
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
func blockMixSSE2x1(lanes *operands, r int)

//go:noescape
func blockMixAVX2x2(lanes *[2]operands, r int)

//go:noescape
func blockMixAVX2x4(lanes *[4]operands, r int)

//go:noescape
func blockMixAVX2x6(lanes *[6]operands, r int)
