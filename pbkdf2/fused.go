package pbkdf2

import (
	"context"
	"crypto/sha256"
	"hash"
	"reflect"

	"github.com/hotpath/hotpath/internal/cpu"
	"github.com/hotpath/hotpath/internal/lanes"
	"github.com/hotpath/hotpath/internal/sha"
)

// Below this count, setting a chain up costs more than the kernel saves.
const minFusedIterations = 16

// A fusedHash is a hash that has a kernel, with the pool its callers share.
type fusedHash struct {
	concrete reflect.Type
	size     int
	variant  *sha.Variant
	pool     *lanes.Pool[sha.Chain]
}

var fusedHashes = newFusedHashes(cpu.SHA256)

func newFusedHashes(kernel cpu.SHA256Kernel) []*fusedHash {
	if kernel == cpu.Stdlib {
		return nil
	}
	fuse := func(h hash.Hash, v *sha.Variant) *fusedHash {
		k := lanes.Kernel[sha.Chain]{Width: int(min(kernel, cpu.Interleaved)), Slice: sha.MaxIterations, Advance: v.Iterate}
		if kernel == cpu.Wide {
			k.Wide, k.WideSlice = int(kernel), sha.MaxWideIterations
		}
		return &fusedHash{reflect.TypeOf(h), h.Size(), v, lanes.NewPool(k)}
	}
	return []*fusedHash{fuse(sha256.New(), sha.SHA256), fuse(sha256.New224(), sha.SHA224)}
}

// findFused knows a hash by type and size: SHA-224 shares SHA-256's type, and
// many other hashes share its size.
func findFused(h hash.Hash) *fusedHash {
	for _, f := range fusedHashes {
		if reflect.TypeOf(h) == f.concrete && h.Size() == f.size {
			return f
		}
	}
	return nil
}

func (f *fusedHash) key(ctx context.Context, h hash.Hash, password string, salt []byte, iter, keyLength int) ([]byte, error) {
	key := new(sha.Key)
	defer clear(key[:])
	if len(password) > len(key) {
		long := []byte(password)
		h.Write(long)
		h.Sum(key[:0])
		clear(long)
	} else {
		copy(key[:], password)
	}

	derived := make([]byte, keyLength)
	for block, offset := uint32(1), 0; offset < keyLength; block, offset = block+1, offset+f.size {
		var chain sha.Chain
		f.variant.Start(&chain, h, key, salt, block)
		err := f.pool.Run(ctx, &chain, iter-1)
		f.variant.Finish(derived[offset:], &chain)
		if err != nil {
			clear(derived)
			return nil, err
		}
	}
	return derived, nil
}
