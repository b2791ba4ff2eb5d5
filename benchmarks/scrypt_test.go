package benchmarks

import (
	"bytes"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	xscrypt "golang.org/x/crypto/scrypt"

	"github.com/hotpath/hotpath/internal/testenv"
	"github.com/hotpath/hotpath/scrypt"
)

// A scryptLoad is one turn: each caller derives a key a fixed number of times.
type scryptLoad struct{ n, r, p, calls, callers int }

// perHash converts elapsed time to milliseconds per hash, for each core with a caller.
func (w scryptLoad) perHash(elapsed time.Duration) float64 {
	return elapsed.Seconds() * 1000 * float64(min(w.callers, runtime.GOMAXPROCS(0))) / float64(w.calls*w.callers)
}

// Each caller has its own password, so that no two read their memory in the same order.
func callersPassword(caller int) []byte { return fmt.Append(nil, "correct horse ", caller) }

// inGo checks every key against want, which the first turn of any rival fills.
func (w scryptLoad) inGo(b *testing.B, name string, want [][]byte, key func(password, salt []byte, n, r, p, keyLen int) ([]byte, error)) rival {
	return rival{name, func() float64 {
		runtime.GC() // so that no rival pays for another's garbage
		var callers sync.WaitGroup
		start := time.Now()
		for caller := range w.callers {
			callers.Go(func() {
				for range w.calls {
					got, err := key(callersPassword(caller), []byte("0123456789abcdef"), w.n, w.r, w.p, 64)
					if want[caller] == nil {
						want[caller] = got
					}
					if err != nil || !bytes.Equal(got, want[caller]) {
						b.Errorf("%s: got %x, %v", name, got, err)
					}
				}
			})
		}
		callers.Wait()
		return w.perHash(time.Since(start))
	}}
}

func BenchmarkScrypt(b *testing.B) {
	for _, w := range []scryptLoad{{32768, 8, 1, 3, 1}, {32768, 8, 1, 2, 4}, {32768, 8, 1, 2, 32}, {16384, 8, 5, 1, 1}, {16384, 8, 5, 1, 16}} {
		b.Run(fmt.Sprintf("%d:%d:%d/callers=%d", w.n, w.r, w.p, w.callers), func(b *testing.B) {
			want := make([][]byte, w.callers)
			rivals := []rival{w.inGo(b, "hotpath", want, scrypt.Key), w.inGo(b, "xcrypto", want, xscrypt.Key)}
			if havePython() {
				ask := timeInHashlib(b)
				for _, names := range [][2]string{{"hashlib", "scrypt"}, {"libsodium", "libsodium"}} {
					rivals = append(rivals, rival{names[0], func() float64 { return w.perHash(ask(w.calls, w.callers, names[1], w.n, w.r, w.p)) }})
				}
			}
			alternate(b, "ms/hash", rivals...)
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
