package arena

import (
	"math"
	"runtime/debug"
	"runtime/metrics"
)

// maxScannedHeap is the most that a forced collection may have to look through.
const maxScannedHeap = 64 << 20

// collectGarbage hands the memory of finished hashes back to the system. Left
// to itself the collector lets the heap double, and so overruns the budget. In
// a program with a large heap of its own, logins would wait too long for this,
// and GOGC or GOMEMLIMIT already says how much garbage is acceptable.
func collectGarbage() {
	if sumMetrics("/gc/scan/heap:bytes") <= maxScannedHeap {
		debug.FreeOSMemory()
	}
}

// residentHeap is what the Go heap has from the system, in use or not.
func residentHeap() int64 {
	return sumMetrics("/memory/classes/heap/objects:bytes", "/memory/classes/heap/unused:bytes", "/memory/classes/heap/free:bytes")
}

// sumMetrics returns the largest number if this runtime lacks one of them.
func sumMetrics(names ...string) (sum int64) {
	samples := make([]metrics.Sample, len(names))
	for i, name := range names {
		samples[i].Name = name
	}
	metrics.Read(samples)
	for _, sample := range samples {
		if sample.Value.Kind() != metrics.KindUint64 {
			return math.MaxInt64
		}
		sum += int64(sample.Value.Uint64()) //nolint:gosec // A size of memory.
	}
	return sum
}
