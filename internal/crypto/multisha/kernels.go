package multisha

import (
	"unsafe"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

// The kernels share their variables with PBKDF2's.
var (
	SHA256Kernels = cpu.Choose("HOTPATH_SHA256", append(sha256Kernels, cpu.Kernel[Kernel]{Name: cpu.Stdlib}))
	SHA512Kernels = cpu.Choose("HOTPATH_SHA512", append(sha512Kernels, cpu.Kernel[Kernel]{Name: cpu.Stdlib}))
)

// A Kernel is a list of tiers, widest first. It is empty for [cpu.Stdlib].
type Kernel []tier

// A tier is the fastest code for a number of lanes from least to width.
type tier struct {
	least, width int
	// blocks hashes n blocks, at least one, in each of the width lanes that start at lanes.
	blocks func(lanes *lane, n int)
}

const maxWidth = 16

// A lane is consecutive blocks on their way into a state. The assembly depends on
// its layout, and changes only the state. Spare lanes repeat another.
type lane struct {
	state, data *byte
	left        int // blocks
}

// maxCallBytes bounds the data of one lane in one call, which cannot be preempted.
const maxCallBytes = 4 << 10

// absorb hashes all the blocks of every lane in work, which it overwrites. The
// first lanes run until the shortest ends, and then the next takes its place.
func (v *Variant) absorb(work []lane) {
	k := v.kernels.Chosen.Impl
	for len(work) > 0 {
		for len(k) > 0 && len(work) < k[0].least {
			k = k[1:]
		}
		if len(k) == 0 {
			for _, l := range work {
				v.inStdlib(unsafe.Slice(l.state, len(v.initial)), unsafe.Slice(l.data, l.left*v.blockSize)) //nolint:gosec // They came from such slices.
			}
			return
		}
		t := &k[0]
		active := work[:min(len(work), t.width)]
		n, longest := maxCallBytes/maxBlockSize, 0
		for i := range active {
			n, longest = min(n, active[i].left), max(longest, active[i].left)
		}
		for spare := work[len(active):max(len(active), t.width)]; len(spare) > 0; spare = spare[1:] {
			spare[0] = work[0]
		}
		t.blocks(&work[0], n)
		// The unfinished lanes move up, against those that have not started.
		next := len(active)
		for i := len(active) - 1; i >= 0 && longest > n; i-- {
			if l := active[i]; l.left > n {
				next--
				work[next] = lane{l.state, (*byte)(unsafe.Add(unsafe.Pointer(l.data), n*v.blockSize)), l.left - n} //nolint:gosec // More blocks follow.
			}
		}
		work = work[next:]
	}
}
