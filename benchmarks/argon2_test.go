package benchmarks

import (
	"fmt"
	"slices"
	"testing"

	xargon2 "golang.org/x/crypto/argon2"

	"github.com/hotpath/hotpath/argon2"
)

func argon2Hashes(kib, passes uint32, lanes uint8) (ours, theirs hashFunc) {
	return func(password []byte) ([]byte, error) {
			return argon2.IDKey(password, salt16, passes, kib, lanes, 32), nil
		},
		func(password []byte) ([]byte, error) {
			return xargon2.IDKey(password, salt16, passes, kib, lanes, 32), nil
		}
}

// libsodium always has one lane. It fills as many blocks, but a lone call takes only one core.
func BenchmarkArgon2(b *testing.B) {
	for _, c := range []struct {
		kib, passes uint32
		lanes       uint8
		crowd
	}{{19456, 2, 1, crowd{4, 1}}, {19456, 2, 1, crowd{2, 16}}, {65536, 3, 4, crowd{2, 1}}, {65536, 3, 4, crowd{2, 8}}} {
		b.Run(fmt.Sprintf("%d:%d:%d/callers=%d", c.kib, c.passes, c.lanes, c.callers), func(b *testing.B) {
			ours, theirs := argon2Hashes(c.kib, c.passes, c.lanes)
			rivals := append(c.inGo(b, ours, theirs), c.inPython(b, [][2]string{{"libsodium", "argon2id"}}, c.kib, c.passes)...)
			reportRatios(b, "best", slices.Min, alternate(b, "ms/hash", rivals...), rivals)
		})
	}
}

func BenchmarkArgon2Allocation(b *testing.B) {
	b.ReportAllocs()
	argon2.IDKey(nil, salt16, 3, 65536, 4, 32)
	for b.Loop() {
		argon2.IDKey(nil, salt16, 3, 65536, 4, 32)
	}
}
