package eksblowfish

import (
	"sync"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

const width = 4

// Kernels are bcrypt's. The standard library has no bcrypt, so the last is plain Go.
var Kernels = cpu.Choose("HOTPATH_BCRYPT", append(assemblyKernels,
	cpu.Kernel[*Kernel]{Name: "go-x4", Impl: newKernel(expandGoX1, expandGoX2, expandGoX3, expandGoX4)}))

// A Kernel has a function for each number of states, and the pool of its callers.
type Kernel struct {
	x1   func(*[1]boxes)
	x2   func(*[2]boxes)
	x3   func(*[3]boxes)
	x4   func(*[4]boxes)
	pool *lanes.Pool[State]
}

func newKernel(x1 func(*[1]boxes), x2 func(*[2]boxes), x3 func(*[3]boxes), x4 func(*[4]boxes)) *Kernel {
	k := &Kernel{x1: x1, x2: x2, x3: x3, x4: x4}
	// A step is two calls, of 25 to 50 µs each.
	k.pool = lanes.NewPool(lanes.Kernel[State]{Width: width, Slice: 2, Advance: k.Advance})
	return k
}

func (k *Kernel) expand(b []boxes) {
	switch len(b) {
	case 1:
		k.x1((*[1]boxes)(b))
	case 2:
		k.x2((*[2]boxes)(b))
	case 3:
		k.x3((*[3]boxes)(b))
	default:
		k.x4((*[4]boxes)(b))
	}
}

var scratchSpaces = sync.Pool{New: func() any { return new([width]boxes) }}

// Advance runs steps rounds of up to four states. It puts several
// side by side, because there are not enough registers for a pointer to each.
func (k *Kernel) Advance(states []*State, steps int) {
	if len(states) == 1 {
		k.run(states[0].boxes[:], states, steps)
		return
	}
	scratch := scratchSpaces.Get().(*[width]boxes)
	adjacent := scratch[:len(states)]
	for i, s := range states {
		adjacent[i] = s.boxes[0]
	}
	k.run(adjacent, states, steps)
	for i, s := range states {
		s.boxes[0] = adjacent[i]
	}
	clear(adjacent)
	scratchSpaces.Put(scratch)
}

func (k *Kernel) run(b []boxes, states []*State, steps int) {
	for range steps {
		for i, s := range states {
			b[i].mixKey(&s.key)
		}
		k.expand(b)
		for i, s := range states {
			b[i].mixKey(&s.salt)
		}
		k.expand(b)
	}
}
