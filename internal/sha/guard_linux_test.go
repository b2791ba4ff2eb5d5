package sha

import (
	"math/rand/v2"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// guarded returns n values that touch an unreadable page at their start or end.
func guarded[T any](t *testing.T, n int, atEnd bool) []T {
	page := os.Getpagesize()
	region, err := unix.Mmap(-1, 0, 3*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(region) })
	usable := region[page : 2*page]
	if err := unix.Mprotect(usable, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	if atEnd {
		usable = usable[page-n*int(unsafe.Sizeof(*new(T))):]
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&usable[0])), n)
}

func TestKernelsStayInBounds(t *testing.T) {
	forEachKernel(t, func(v *Variant, lanes int, random *rand.Rand) {
		for _, atEnd := range []bool{false, true} {
			chains := guarded[*Chain](t, lanes, atEnd)
			for i := range chains {
				chains[i] = &guarded[Chain](t, 1, atEnd)[0]
			}
			checkAgainstTwin(t, v, chains, 3, random)
		}
	})
}

func TestKernelsTakeUnalignedChains(t *testing.T) {
	forEachKernel(t, func(v *Variant, lanes int, random *rand.Rand) {
		chains := make([]*Chain, lanes)
		for i := range chains {
			chains[i] = (*Chain)(unsafe.Pointer(&guarded[uint32](t, 33+i, true)[0]))
		}
		checkAgainstTwin(t, v, chains, 3, random)
	})
}
