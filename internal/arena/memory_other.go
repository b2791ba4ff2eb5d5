//go:build !linux || purego

package arena

import "github.com/hotpath/hotpath/internal/salsa"

func allocate(blocks int) (*Table, error) { return &Table{Blocks: make([]salsa.Block, blocks)}, nil }
