package benchmarks

import (
	"bytes"
	"context"
	stdpbkdf2 "crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"hash"
	"math"
	"runtime"
	"sync"
	"testing"
	"time"

	minio "github.com/minio/sha256-simd"

	"github.com/hotpath/hotpath/internal/testenv"
	"github.com/hotpath/hotpath/pbkdf2"
)

type keyFunc func(h func() hash.Hash, password string, salt []byte, iter, keyLength int) ([]byte, error)

// A workload is one turn: each caller derives a key a fixed number of times.
type workload struct{ iterations, calls, callers int }

// perIteration converts elapsed time to nanoseconds per iteration on each busy core.
func (w workload) perIteration(elapsed time.Duration) float64 {
	return float64(elapsed) * float64(min(w.callers, runtime.GOMAXPROCS(0))) / float64(w.iterations*w.calls*w.callers)
}

func (w workload) inGo(b *testing.B, name string, key keyFunc, h func() hash.Hash) rival {
	salt := []byte("0123456789abcdef")
	want, _ := stdpbkdf2.Key(h, "correct horse", salt, w.iterations, h().Size())
	return rival{name, func() float64 {
		var callers sync.WaitGroup
		start := time.Now()
		for range w.callers {
			callers.Go(func() {
				for range w.calls {
					if got, err := key(h, "correct horse", salt, w.iterations, len(want)); err != nil || !bytes.Equal(got, want) {
						b.Errorf("%s: got %x, %v", name, got, err)
					}
				}
			})
		}
		callers.Wait()
		return w.perIteration(time.Since(start))
	}}
}

func (w workload) inWerkzeug(b *testing.B) rival {
	ask := timeInChild(b, testenv.Werkzeug(b, "3.1.9", "testdata/werkzeug_turns.py"))
	// Wait for Python to start, or it takes a core from the first turn.
	ask(1, 1, w.callers)
	return rival{"werkzeug", func() float64 { return w.perIteration(ask(w.iterations, w.calls, w.callers)) }}
}

func BenchmarkSHA256(b *testing.B) {
	for _, w := range []workload{{260_000, 1, 1}, {1024, 200, 1}, {260_000, 1, 4}, {260_000, 1, 8}, {260_000, 1, 64}, {1024, 100, 64}} {
		b.Run(fmt.Sprintf("iterations=%d/callers=%d", w.iterations, w.callers), func(b *testing.B) {
			rivals := []rival{
				w.inGo(b, "hotpath", pbkdf2.Key, sha256.New),
				w.inGo(b, "stdlib", stdpbkdf2.Key, sha256.New),
				w.inGo(b, "minio", stdpbkdf2.Key, minio.New),
			}
			if havePython() {
				rivals = append(rivals, w.inWerkzeug(b))
			}
			alternate(b, "ns/iter", rivals...)
		})
	}
}

// BenchmarkDigests measures the other kernels. To measure the SHA-1 and SHA-256 kernels for
// CPUs without SHA-NI, set GODEBUG=cpu.sha=off, which the standard library obeys too.
func BenchmarkDigests(b *testing.B) {
	for _, h := range []struct {
		name string
		new  func() hash.Hash
	}{{"sha1", sha1.New}, {"sha256", sha256.New}, {"sha384", sha512.New384}, {"sha512", sha512.New}} {
		for _, w := range []workload{{100_000, 1, 1}, {50_000, 1, 8}, {50_000, 1, 32}} {
			b.Run(fmt.Sprintf("%s/callers=%d", h.name, w.callers), func(b *testing.B) {
				rivals := []rival{w.inGo(b, "hotpath", pbkdf2.Key, h.new), w.inGo(b, "stdlib", stdpbkdf2.Key, h.new)}
				if havePython() {
					ask := timeInHashlib(b)
					rivals = append(rivals, rival{"hashlib", func() float64 { return w.perIteration(ask(w.calls, w.callers, h.name, w.iterations)) }})
				}
				alternate(b, "ns/iter", rivals...)
			})
		}
	}
}

// BenchmarkLongKey has one caller derive a key of several blocks.
func BenchmarkLongKey(b *testing.B) {
	for _, length := range []int{64, 256} {
		b.Run(fmt.Sprint("bytes=", length), func(b *testing.B) {
			timed := func(name string, key keyFunc) rival {
				return rival{name, func() float64 {
					start := time.Now()
					testenv.Must(key(sha256.New, "correct horse", nil, 100_000, length))
					return time.Since(start).Seconds() * 1000
				}}
			}
			alternate(b, "ms", timed("hotpath", pbkdf2.Key), timed("stdlib", stdpbkdf2.Key))
		})
	}
}

// BenchmarkFallback shows what the paths without a kernel cost. It measures
// those paths only with -tags purego, or with HOTPATH_SHA1 and the rest set to stdlib.
func BenchmarkFallback(b *testing.B) {
	ctx := b.Context()
	for _, h := range []struct {
		name string
		new  func() hash.Hash
	}{{"sha1", sha1.New}, {"sha256", sha256.New}, {"sha512", sha512.New}} {
		for _, w := range []workload{{1024, 20, 1}, {4096, 1, 64}} {
			for _, entry := range []struct {
				name string
				key  keyFunc
			}{{"Key", pbkdf2.Key[hash.Hash]}, {"KeyContext", withContext(ctx)}} {
				b.Run(fmt.Sprintf("%s/%s/callers=%d", h.name, entry.name, w.callers), func(b *testing.B) {
					alternate(b, "ns/iter", w.inGo(b, "hotpath", entry.key, h.new), w.inGo(b, "stdlib", stdpbkdf2.Key, h.new))
				})
			}
		}
	}
}

func withContext(ctx context.Context) keyFunc {
	return func(h func() hash.Hash, password string, salt []byte, iter, keyLength int) ([]byte, error) {
		return pbkdf2.KeyContext(ctx, h, password, salt, iter, keyLength)
	}
}

// BenchmarkCeiling reports the fastest of many short calls. That is the figure
// that noise affects least.
func BenchmarkCeiling(b *testing.B) {
	lone, fastest := workload{8192, 1, 1}.inGo(b, "hotpath", pbkdf2.Key, sha256.New), math.Inf(1)
	for b.Loop() {
		fastest = min(fastest, lone.turn())
	}
	b.ReportMetric(fastest, "fastest-ns/iter")
}
