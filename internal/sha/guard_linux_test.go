package sha

import (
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

func TestKernelsStayInBounds(t *testing.T) { forEachBatch(t, checkBounds[uint32], checkBounds[uint64]) }

func checkBounds[W Word](t *testing.T, b batch[W]) {
	for _, atEnd := range []bool{false, true} {
		chains := guarded[*Chain[W]](t, b.count, atEnd)
		for i := range chains {
			chains[i] = &guarded[Chain[W]](t, 1, atEnd)[0]
		}
		b.checkAgainstTwin(t, chains, 3)
	}
}

func TestKernelsTakeUnalignedChains(t *testing.T) {
	forEachBatch(t, checkUnaligned[uint32], checkUnaligned[uint64])
}

func checkUnaligned[W Word](t *testing.T, b batch[W]) {
	chains := make([]*Chain[W], b.count)
	for i := range chains {
		chains[i] = (*Chain[W])(unsafe.Pointer(&guarded[W](t, 33+i, true)[0]))
	}
	b.checkAgainstTwin(t, chains, 3)
}
