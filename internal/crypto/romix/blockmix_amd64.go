//go:build !purego

package romix

import (
	"unsafe"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

// operands are the starts of the arguments of [blockMixGeneric].
type operands struct{ out, in, mask *Block }

func assembly(name cpu.Kernel) (width int, advance func([]**Mix, int)) {
	switch name {
	case cpu.SSE2x1:
		return 1, advanceAVX2
	case cpu.AVX2x6:
		return 6, advanceAVX2
	}
	return 8, advanceAVX512
}

// nextRows gives each mix a lane for one step. Choosing the rows is left to Go,
// which checks their bounds and can be preempted. Lanes to spare repeat the last
// mix, and write the same bytes as it does.
func nextRows(lanes []operands, mixes []**Mix) {
	var rows operands
	for i := range lanes {
		if i < len(mixes) {
			out, in, mask := (*mixes[i]).next()
			rows = operands{&out[0], &in[0], &mask[0]}
		}
		lanes[i] = rows
	}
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
