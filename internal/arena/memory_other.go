//go:build !linux || purego

package arena

import "github.com/hotpath/hotpath/internal/salsa"

func allocate(blocks int) (*Table, error) { return &Table{Blocks: make([]salsa.Block, blocks)}, nil }

// free returns how much garbage it leaves on the Go heap.
func (t *Table) free() int64 {
	size := t.size()
	t.Blocks = nil
	return size
}
