package eksblowfish

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hotpath/hotpath/internal/testenv"
)

// expandPlainly is the key schedule as the paper gives it.
func expandPlainly(b *boxes) {
	var left, right uint32
	for i := 0; i < len(b); i += 2 {
		left, right = b.encrypt(left, right)
		b[i], b[i+1] = left, right
	}
}

func TestEveryWidthAgainstGuardPages(t *testing.T) {
	testenv.EachKernel(t, &Kernels, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		for count := 1; count <= width; count++ {
			for _, atEnd := range []bool{false, true} {
				got := testenv.AgainstDeadPage[boxes](t, count, atEnd)
				for i := range count * len(boxes{}) {
					got[i%count][i/count] = random.Uint32()
				}
				want := slices.Clone(got)
				for range 5 {
					Kernels.Chosen.Impl.expand(got)
					for i := range want {
						expandPlainly(&want[i])
					}
				}
				if !slices.Equal(got, want) {
					t.Errorf("%d states differ from the plain key schedule", count)
				}
			}
		}
	})
}

// It reports the best of its turns, which other work on the machine cannot improve.
func BenchmarkKernels(b *testing.B) {
	for _, k := range Kernels.Usable() {
		for count := 1; count <= width; count++ {
			b.Run(fmt.Sprintf("%s/states=%d", k.Name, count), func(b *testing.B) {
				states := make([]*State, count)
				for i := range states {
					states[i] = new(State)
					states[i].start([]byte{byte(i)}, []byte("salt"))
				}
				best := time.Hour
				for b.Loop() {
					start := time.Now()
					k.Impl.Advance(states, 2)
					best = min(best, time.Since(start))
				}
				b.ReportMetric(float64(best)/float64(2*count), "best-ns/step")
			})
		}
	}
}
