//go:build !amd64 || purego

package cbc

import "testing"

// InterleaveEvenSmallBatches does nothing, as there are no lanes here.
func InterleaveEvenSmallBatches(*testing.T) {}
