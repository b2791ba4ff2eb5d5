package testenv

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// AgainstDeadPage returns n values that touch an unreadable page at their start
// or end.
func AgainstDeadPage[T any](tb testing.TB, n int, atEnd bool) []T {
	tb.Helper()
	page, size := os.Getpagesize(), n*int(unsafe.Sizeof(*new(T)))
	region, err := unix.Mmap(-1, 0, (size/page+3)*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = unix.Munmap(region) })
	usable := region[page : len(region)-page]
	if err := unix.Mprotect(usable, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		tb.Fatal(err)
	}
	if atEnd {
		usable = usable[len(usable)-size:]
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&usable[0])), n) //nolint:gosec // usable has room for them.
}
