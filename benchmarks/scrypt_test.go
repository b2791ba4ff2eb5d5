package benchmarks

import (
	"fmt"
	"testing"

	xscrypt "golang.org/x/crypto/scrypt"

	"github.com/hotpath/hotpath/internal/testenv"
	"github.com/hotpath/hotpath/scrypt"
)

func scryptHashes(n, r, p int) (ours, theirs hashFunc) {
	return func(password []byte) ([]byte, error) { return scrypt.Key(password, salt16, n, r, p, 64) },
		func(password []byte) ([]byte, error) { return xscrypt.Key(password, salt16, n, r, p, 64) }
}

func BenchmarkScrypt(b *testing.B) {
	for _, c := range []struct {
		n, r, p int
		crowd
	}{{32768, 8, 1, crowd{3, 1}}, {32768, 8, 1, crowd{2, 4}}, {32768, 8, 1, crowd{2, 32}}, {16384, 8, 5, crowd{1, 1}}, {16384, 8, 5, crowd{1, 16}}} {
		b.Run(fmt.Sprintf("%d:%d:%d/callers=%d", c.n, c.r, c.p, c.callers), func(b *testing.B) {
			ours, theirs := scryptHashes(c.n, c.r, c.p)
			alternate(b, "ms/hash", append(c.inGo(b, ours, theirs), c.inPython(b, [][2]string{{"hashlib", "scrypt"}, {"libsodium", "libsodium"}}, c.n, c.r, c.p)...)...)
		})
	}
}

func BenchmarkScryptAllocation(b *testing.B) {
	b.ReportAllocs()
	password := callersPassword(0)
	testenv.Must(scrypt.Key(password, nil, 32768, 8, 1, 64))
	for b.Loop() {
		testenv.Must(scrypt.Key(password, nil, 32768, 8, 1, 64))
	}
}
