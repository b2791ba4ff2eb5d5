//go:build !purego

package arena

import "golang.org/x/sys/unix"

// advise keeps table out of core dumps, and asks for huge pages. Advice may be
// refused, and the table works without it.
func advise(table []byte) {
	_ = unix.Madvise(table, unix.MADV_DONTDUMP)
	if len(table) >= hugePage {
		_ = unix.Madvise(table, unix.MADV_HUGEPAGE)
	}
}
