package arena

import (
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
	sample := []metrics.Sample{{Name: "/gc/scan/heap:bytes"}}
	metrics.Read(sample)
	if scanned := sample[0].Value; scanned.Kind() == metrics.KindUint64 && scanned.Uint64() <= maxScannedHeap {
		debug.FreeOSMemory()
	}
}
