//go:build !(unix || windows) || purego

package arena

import "github.com/hotpath/hotpath/internal/crypto/romix"

func allocate(blocks int) (*Table, error) {
	return &Table{Blocks: make([]romix.Block, blocks), unmap: func() {}}, nil
}
