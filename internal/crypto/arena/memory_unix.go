//go:build unix && !purego

package arena

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/hotpath/hotpath/internal/crypto/romix"
)

const hugePage = 2 << 20

// allocate maps a table outside the Go heap. There it does not raise the
// collector's target, it can have huge pages, and freeing it takes effect at once.
func allocate(blocks int) (*Table, error) {
	size, slack := blocks*romix.BlockSize, 0
	if size >= hugePage {
		slack = hugePage
	}
	mapping, err := unix.Mmap(-1, 0, size+slack, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	table := mapping
	if slack > 0 {
		table = mapping[-uintptr(unsafe.Pointer(&mapping[0]))%hugePage:][:size] //nolint:gosec // Only the alignment is read.
	}
	advise(table)
	return &Table{
		Blocks: unsafe.Slice((*romix.Block)(unsafe.Pointer(&table[0])), blocks), //nolint:gosec // table has that size.
		unmap:  func() { _ = unix.Munmap(mapping) },                             // it fails only for a range that was never mapped
	}, nil
}
