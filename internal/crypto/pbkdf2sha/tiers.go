package pbkdf2sha

import (
	"sync"
	"unsafe"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

// A Constructor builds a kernel for one hash function. It is nil for [cpu.Stdlib].
type Constructor[W Word] func(*Variant[W]) kernel[W]

// The kernels of each family of hash functions.
var (
	SHA1Kernels   = cpu.Choose("HOTPATH_SHA1", append(sha1Kernels, cpu.Kernel[Constructor[uint32]]{Name: cpu.Stdlib}))
	SHA256Kernels = cpu.Choose("HOTPATH_SHA256", append(sha256Kernels, cpu.Kernel[Constructor[uint32]]{Name: cpu.Stdlib}))
	SHA512Kernels = cpu.Choose("HOTPATH_SHA512", append(sha512Kernels, cpu.Kernel[Constructor[uint64]]{Name: cpu.Stdlib}))
)

// A kernel is a list of tiers, narrowest first.
type kernel[W Word] struct {
	tiers []tier[W]
	// slice is the most iterations in one call. Assembly cannot be preempted, so
	// they take about 90 µs.
	slice int
	// wideSlice, if set, is the slice of the last tier, which then runs only when it is full.
	wideSlice int
}

// A tier is the fastest code for up to a number of chains. A vector function
// costs the same however many of its lanes are in use, so a few chains get a
// narrower one. That also keeps a quiet server off 512-bit registers, for which
// some Intel cores lower their clock. BenchmarkKernels shows where each tier ends.
type tier[W Word] struct {
	most int
	// scratchSize is how many bytes advance uses at scratch. It leaves them zero.
	scratchSize int
	// advance needs a positive n.
	advance func(chains []*Chain[W], scratch unsafe.Pointer, n int)
}

func tiered[W Word](slice int, tiers ...tier[W]) kernel[W] {
	return kernel[W]{tiers: tiers, slice: slice}
}

// scratchSpace is as large as any tier needs.
type scratchSpace [256]uint64

var scratchSpaces = sync.Pool{New: func() any { return new(scratchSpace) }}

// Kernel builds one of v.Kernels for a pool of lanes.
func (v *Variant[W]) Kernel(construct Constructor[W]) lanes.Kernel[Chain[W]] {
	k := construct(v)
	last := len(k.tiers) - 1
	built := lanes.Kernel[Chain[W]]{Width: k.tiers[last].most, Slice: k.slice, Advance: k.advance}
	if k.wideSlice > 0 {
		built.Width, built.Wide, built.WideSlice = k.tiers[last-1].most, k.tiers[last].most, k.wideSlice
	}
	return built
}

func (k kernel[W]) advance(chains []*Chain[W], n int) {
	t := k.tierFor(len(chains))
	if t.scratchSize == 0 {
		t.advance(chains, nil, n)
		return
	}
	scratch := scratchSpaces.Get().(*scratchSpace)
	t.advance(chains, unsafe.Pointer(scratch), n) //nolint:gosec // A test holds every scratchSize to the size of a scratchSpace.
	scratchSpaces.Put(scratch)
}

func (k kernel[W]) tierFor(chains int) *tier[W] {
	fitting := k.tiers
	for chains > fitting[0].most {
		fitting = fitting[1:]
	}
	return &fitting[0]
}

// inGroups runs up to most chains through functions for one chain, two chains
// and so on. Each reads that many pointers at its first argument.
func inGroups[W Word](most int, functions ...func(chains **Chain[W], n int)) tier[W] {
	return tier[W]{most: most, advance: func(chains []*Chain[W], _ unsafe.Pointer, n int) {
		for len(chains) > 0 {
			size := min(len(chains), len(functions))
			functions[size-1](&chains[0], n)
			chains = chains[size:]
		}
	}}
}

// inRows runs a vector function. Rows is an array of W, with a row for each of
// the 32 words of a Chain and a column for each lane.
func inRows[W Word, Rows any](iterate func(rows *Rows, n int)) tier[W] {
	size := int(unsafe.Sizeof(*new(Rows)))
	width := size / wordSize[W]() / 32
	return tier[W]{width, size, func(chains []*Chain[W], scratch unsafe.Pointer, n int) {
		rows := unsafe.Slice((*W)(scratch), 32*width) //nolint:gosec // That is scratchSize.
		for lane, c := range chains {
			for i := range 8 {
				at := i*width + lane
				rows[at], rows[at+8*width], rows[at+16*width], rows[at+24*width] = c.inner[i], c.outer[i], c.u[i], c.sum[i]
			}
		}
		iterate((*Rows)(scratch), n)
		for lane, c := range chains {
			for i := range 8 {
				c.u[i], c.sum[i] = rows[(16+i)*width+lane], rows[(24+i)*width+lane]
			}
		}
		wipe(rows)
	}}
}
