package lanes

import (
	"runtime"
	"sync/atomic"
	"time"
)

var (
	spareProcs atomic.Int64
	hashing    atomic.Int64 // goroutines that lead, in any pool, or run solo
)

// Cores is how many goroutines should hash at once.
func Cores() int { return max(1, runtime.GOMAXPROCS(0)-int(spareProcs.Load())) }

// DefaultMaxPending is how many hashes to admit at once, which is well above what fills every lane.
func DefaultMaxPending() int { return max(1024, 64*Cores()) }

// AddSpareProc raises GOMAXPROCS by one that is kept from hashing, until undo
// is called. It is for a server, not a library.
//
// While every P is busy the runtime polls the network only every 10 to 20 ms,
// however often goroutines yield. A spare P waits in the poller instead, and
// the kernel runs it as soon as a request comes.
func AddSpareProc() (undo func()) {
	spareProcs.Add(1)
	before := runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	return func() {
		runtime.GOMAXPROCS(before)
		spareProcs.Add(-1)
	}
}

// crowded reports whether so many goroutines hash that they must yield for
// others to run. With a P idle, a yield only wakes a thread for nothing.
func crowded() bool { return hashing.Load() >= int64(runtime.GOMAXPROCS(0)) }

// InSynctestBubble reports whether the caller runs under testing/synctest,
// whose clock has no monotonic reading. The runtime stops a program that uses
// a bubble's channel from outside it, so such a caller must not share lanes.
func InSynctestBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal ignores the monotonic reading.
}
