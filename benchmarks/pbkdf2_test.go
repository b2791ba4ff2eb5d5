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
	"os"
	"runtime"
	"sync"
	"testing"
	"time"

	minio "github.com/minio/sha256-simd"

	"github.com/hotpath/hotpath/internal/testenv"
	"github.com/hotpath/hotpath/pbkdf2"
)

type keyFunc func(h func() hash.Hash, password string, salt []byte, iter, keyLength int) ([]byte, error)

// A workload is one turn: each caller derives a key so many times.
type workload struct{ iterations, calls, callers int }

// perIteration turns wall time into nanoseconds an iteration a busy core.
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
	python := testenv.Werkzeug(b, "3.1.9", "testdata/werkzeug_turns.py")
	requests, replies := must(python.StdinPipe()), must(python.StdoutPipe())
	if err := python.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = python.Wait() })
	// Wait for Python to start, or it takes a core from the first turn.
	must(fmt.Fprintln(requests, 1, 1, w.callers))
	must(fmt.Fscanln(replies, new(int64)))
	return rival{"werkzeug", func() float64 {
		var elapsed int64
		must(fmt.Fprintln(requests, w.iterations, w.calls, w.callers))
		must(fmt.Fscanln(replies, &elapsed))
		return w.perIteration(time.Duration(elapsed))
	}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func BenchmarkSHA256(b *testing.B) {
	for _, w := range []workload{{260_000, 1, 1}, {1024, 200, 1}, {260_000, 1, 4}, {260_000, 1, 8}, {260_000, 1, 64}, {1024, 100, 64}} {
		b.Run(fmt.Sprintf("iterations=%d/callers=%d", w.iterations, w.callers), func(b *testing.B) {
			rivals := []rival{
				w.inGo(b, "hotpath", pbkdf2.Key, sha256.New),
				w.inGo(b, "stdlib", stdpbkdf2.Key, sha256.New),
				w.inGo(b, "minio", stdpbkdf2.Key, minio.New),
			}
			if os.Getenv("HOTPATH_TEST_TOOLS") != "" {
				rivals = append(rivals, w.inWerkzeug(b))
			}
			alternate(b, "ns/iter", rivals...)
		})
	}
}

// BenchmarkFallback shows what the paths without a kernel cost. Its sha256 rows
// are such paths only under GODEBUG=cpu.sha=off or -tags purego.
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

// BenchmarkCeiling reports the fastest of many short calls. That is how a CPU's
// ceiling is measured, so it is the figure to hold against one.
func BenchmarkCeiling(b *testing.B) {
	lone, fastest := workload{8192, 1, 1}.inGo(b, "hotpath", pbkdf2.Key, sha256.New), math.Inf(1)
	for b.Loop() {
		fastest = min(fastest, lone.turn())
	}
	b.ReportMetric(fastest, "fastest-ns/iter")
}
