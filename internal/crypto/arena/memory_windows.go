//go:build !purego

package arena

import (
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/hotpath/hotpath/internal/crypto/romix"
)

// allocate puts a table outside the Go heap. There it does not raise the
// collector's target, and freeing it takes effect at once.
func allocate(blocks int) (*Table, error) {
	address, err := windows.VirtualAlloc(0, uintptr(blocks)*romix.BlockSize, windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return &Table{
		Blocks: unsafe.Slice(*(**romix.Block)(unsafe.Pointer(&address)), blocks), //nolint:gosec // The system does not move this memory.
		unmap:  func() { _ = windows.VirtualFree(address, 0, windows.MEM_RELEASE) },
	}, nil
}
