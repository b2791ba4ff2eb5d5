//go:build unix

package testenv

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// Guarded returns at least n bytes with an unreadable page at each end.
func Guarded(tb testing.TB, n int) []byte {
	tb.Helper()
	page := os.Getpagesize()
	n = (n/page + 1) * page
	region, err := unix.Mmap(-1, 0, n+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = unix.Munmap(region) })
	usable := region[page : page+n : page+n]
	if err := unix.Mprotect(usable, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		tb.Fatal(err)
	}
	return usable
}
