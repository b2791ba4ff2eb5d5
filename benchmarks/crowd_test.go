package benchmarks

import (
	"bytes"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"
)

// A hashFunc derives a key, or checks a hash and returns it.
type hashFunc func(password []byte) ([]byte, error)

var salt16 = []byte("0123456789abcdef")

// A crowd is one turn: each caller hashes a fixed number of times.
type crowd struct{ calls, callers int }

// perHash converts elapsed time to milliseconds per hash, for each core with a caller.
func (c crowd) perHash(elapsed time.Duration) float64 {
	return elapsed.Seconds() * 1000 * float64(min(c.callers, runtime.GOMAXPROCS(0))) / float64(c.calls*c.callers)
}

// Each caller has its own password, so that no two read their memory in the same order.
func callersPassword(caller int) []byte { return fmt.Append(nil, "correct horse ", caller) }

// inGo returns hotpath and its rival in Go. Every result must equal that of the first turn of either.
func (c crowd) inGo(b *testing.B, ours, theirs hashFunc) []rival {
	want := make([][]byte, c.callers)
	side := func(name string, hash hashFunc) rival {
		return rival{name, func() float64 {
			runtime.GC() // so that no rival pays for another's garbage
			var callers sync.WaitGroup
			start := time.Now()
			for caller := range c.callers {
				callers.Go(func() {
					for range c.calls {
						got, err := hash(callersPassword(caller))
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
			return c.perHash(time.Since(start))
		}}
	}
	return []rival{side("hotpath", ours), side("xcrypto", theirs)}
}

// inPython returns a rival for each name and function of hashlib_turns.py, if Python's packages are installed.
func (c crowd) inPython(b *testing.B, libraries [][2]string, costs ...any) (rivals []rival) {
	if !havePython() {
		return nil
	}
	ask := timeInHashlib(b)
	for _, library := range libraries {
		rivals = append(rivals, rival{library[0], func() float64 { return c.perHash(ask(append([]any{c.calls, c.callers, library[1]}, costs...)...)) }})
	}
	return rivals
}
