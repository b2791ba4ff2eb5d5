//go:build !linux || purego

package arena

import "github.com/hotpath/hotpath/internal/crypto/romix"

func allocate(blocks int) (*Table, error) { return &Table{Blocks: make([]romix.Block, blocks)}, nil }
