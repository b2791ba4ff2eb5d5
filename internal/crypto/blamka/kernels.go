package blamka

import (
	"github.com/hotpath/hotpath/internal/crypto/cpu"
	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

// Kernels are argon2's. The standard library has no argon2, so the last is plain Go.
var Kernels = cpu.Choose("HOTPATH_ARGON2", append(assemblyKernels, cpu.Kernel[*Kernel]{Name: "go", Impl: newKernel(compressGo, 1, 192)}))

// A Kernel is a compression function, and the pool of its callers.
type Kernel struct {
	Pool     *lanes.Pool[Lane]
	compress func(*step)
}

func newKernel(compress func(*step), width, slice int) *Kernel {
	k := &Kernel{compress: compress}
	k.Pool = lanes.NewPool(lanes.Kernel[Lane]{Width: width, Slice: slice, Advance: k.advance})
	return k
}

// advance computes a block of each lane in turn. Meanwhile the random block that
// another lane refers to is on its way from memory. Choosing the blocks is left to
// Go, which checks their bounds and can be preempted.
func (k *Kernel) advance(batch []*Lane, steps int) {
	s := &batch[0].step
	for range steps {
		for i, l := range batch {
			if l.reference != nil {
				column := int(l.column())
				s.out, s.x, s.y, s.old, s.scratch = &l.blocks[column], l.previous(), l.reference, &zero, batch[0].scratch
				if l.pass > 0 && !l.Overwrites {
					s.old = s.out
				}
				s.nextOut = &l.blocks[min(column+1, len(l.blocks)-1)]
				switch {
				case len(batch) == 1:
					s.nextY = l.foreseen()
				case i > 0:
					s.nextY = batch[i-1].reference
				default:
					s.nextY = batch[len(batch)-1].reference
				}
				k.compress(s)
			}
			l.advance(k.compress)
		}
	}
}
