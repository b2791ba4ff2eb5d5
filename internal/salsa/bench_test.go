package salsa_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hotpath/hotpath/internal/arena"
	"github.com/hotpath/hotpath/internal/cpu"
	"github.com/hotpath/hotpath/internal/salsa"
	"github.com/hotpath/hotpath/internal/testenv"
)

// BenchmarkKernels gives the quickest time for a block, in each half of ROMix.
// At N=32 the tables stay in the cache, so the difference is the wait for memory.
func BenchmarkKernels(b *testing.B) {
	const r = 8
	memory := arena.New(1 << 30)
	for _, name := range cpu.Scrypt.Usable[1:] {
		kernel := salsa.Kernel(name, r)
		for count := 1; count <= kernel.Width; count += min(count, 2) {
			for _, n := range []int{32, 32768} {
				b.Run(fmt.Sprintf("%s/lanes=%d/N=%d", name, count, n), func(b *testing.B) {
					tables, mixes := make([]*arena.Table, count), make([]**salsa.Mix, count)
					for i := range tables {
						tables[i] = testenv.Must(memory.Borrow(b.Context(), 2*r*n, count))
						defer tables[i].Return(0)
					}
					best := [2]time.Duration{time.Hour, time.Hour}
					for b.Loop() {
						for i, table := range tables {
							data := make([]byte, 2*r*salsa.BlockSize)
							data[0] = byte(1 + i)
							mixes[i] = new(salsa.NewMix(data, table.Blocks))
						}
						for half := range best {
							start := time.Now()
							kernel.Advance(mixes, n)
							best[half] = min(best[half], time.Since(start))
						}
					}
					for half, unit := range []string{"ns/fill", "ns/read"} {
						b.ReportMetric(float64(best[half])/float64(2*r*n*count), unit)
					}
				})
			}
		}
	}
}
