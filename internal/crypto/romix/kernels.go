package romix

import (
	"github.com/hotpath/hotpath/internal/crypto/cpu"
	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

// A Constructor builds a kernel for mixes that have this r.
type Constructor func(r int) lanes.Kernel[*Mix]

// Kernels are scrypt's. The standard library has no scrypt, so the last is plain Go.
var Kernels = cpu.Choose("HOTPATH_SCRYPT", append(assemblyKernels, cpu.Kernel[Constructor]{Name: "go", Impl: inGo}))

// sliceR is the r at which one step fills a slice, of about 100 µs.
const sliceR = 1024

func inGo(r int) lanes.Kernel[*Mix] {
	return lanes.Kernel[*Mix]{Width: 1, Slice: max(1, sliceR/r), Advance: advanceGeneric}
}

func advanceGeneric(mixes []**Mix, steps int) {
	for _, m := range mixes {
		for range steps {
			blockMixGeneric((*m).next())
		}
	}
}

// inAssembly leaves a very large r to Go, because a step cannot be split and
// assembly cannot be preempted.
func inAssembly(width int, advance func(mixes []**Mix, steps int)) Constructor {
	return func(r int) lanes.Kernel[*Mix] {
		k := inGo(r)
		if r <= 4*sliceR {
			k.Width, k.Advance = width, advance
		}
		return k
	}
}

// operands are the starts of the arguments of [blockMixGeneric].
type operands struct{ out, in, mask *Block }

// nextRows gives each mix a lane for one step. Choosing the rows is left to Go,
// which checks their bounds and can be preempted. Spare lanes repeat the last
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
