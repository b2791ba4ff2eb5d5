package unixcrypt

import (
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"testing"
)

// Package password compares the results with those of other implementations.

// A cancellingHash cancels a context once it has hashed enough bytes.
type cancellingHash struct {
	hash.Hash
	left   int
	cancel func()
}

func (h *cancellingHash) Write(data []byte) (int, error) {
	if h.left -= len(data); h.left < 0 {
		h.cancel()
	}
	return h.Hash.Write(data)
}

func TestStopsWithinASlice(t *testing.T) {
	for _, c := range []struct{ passwordLength, cancelAfter int }{
		{0, 1 << 20}, {8, 1 << 20}, {100, 1 << 20},
		{4096, 1 << 20},  // while the password is hashed 4,096 times
		{4096, 17 << 20}, // in the rounds
	} {
		ctx, cancel := context.WithCancel(t.Context())
		h := &cancellingHash{sha256.New(), c.cancelAfter, cancel}
		sum, err := shaCrypt(ctx, h, sha256Order, make([]byte, c.passwordLength), make([]byte, 16), 100_000)
		if sum != nil || !errors.Is(err, context.Canceled) || -h.left > sliceBytes {
			t.Errorf("%+v: got %x, %v, after %d more bytes", c, sum, err, -h.left)
		}
	}
}
