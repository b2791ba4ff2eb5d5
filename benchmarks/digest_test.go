package benchmarks

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"hash"
	"sync"
	"testing"

	"github.com/hotpath/hotpath/digest"
)

const hashesPerTurn = 10_000

// Each rival has its own loop, so that no indirect call is timed.

func BenchmarkDigestSum256(b *testing.B) {
	for _, size := range []int{24, 48, 116, 1000, 4096} {
		b.Run(fmt.Sprintf("bytes=%d", size), func(b *testing.B) {
			token, salt := string(randomBytes(size*2/3)), string(randomBytes(size-size*2/3))
			joined := []byte(token + salt)
			var ours, theirs, prejoined [32]byte
			alternate(b, "ns",
				timed("hotpath", hashesPerTurn, func() {
					for range hashesPerTurn {
						ours = digest.Sum256(token, salt)
					}
				}),
				timed("stdlib", hashesPerTurn, func() {
					for range hashesPerTurn {
						theirs = sha256.Sum256([]byte(token + salt))
					}
				}),
				timed("prejoined", hashesPerTurn, func() {
					for range hashesPerTurn {
						prejoined = sha256.Sum256(joined)
					}
				}))
			if ours != theirs || ours != prejoined {
				b.Fatalf("got %x, want %x", ours, theirs)
			}
		})
	}
}

func BenchmarkDigestMAC(b *testing.B) {
	for _, size := range []int{48, 4096} {
		b.Run(fmt.Sprintf("bytes=%d", size), func(b *testing.B) {
			key, message := randomBytes(32), randomBytes(size)
			mac, reused := digest.NewMAC(key), hmac.New(sha256.New, key)
			// A reused hash serves one goroutine. A pool of them, like a MAC, serves any number.
			pool := sync.Pool{New: func() any { return hmac.New(sha256.New, key) }}
			var ours, theirs, pooled [32]byte
			alternate(b, "ns",
				timed("hotpath", hashesPerTurn, func() {
					for range hashesPerTurn {
						ours = mac.Sum(message)
					}
				}),
				timed("stdlib", hashesPerTurn, func() {
					for range hashesPerTurn {
						reused.Reset()
						reused.Write(message)
						reused.Sum(theirs[:0])
					}
				}),
				timed("pooled", hashesPerTurn, func() {
					for range hashesPerTurn {
						h := pool.Get().(hash.Hash)
						h.Reset()
						h.Write(message)
						h.Sum(pooled[:0])
						pool.Put(h)
					}
				}))
			if ours != theirs || ours != pooled {
				b.Fatalf("got %x, want %x", ours, theirs)
			}
		})
	}
}
