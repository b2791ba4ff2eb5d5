package load

import (
	"context"
	"errors"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/hotpath/hotpath/internal/measure/result"
)

// pause is how long a connection rests: after it was refused, so that a dead
// server is not spun on, and to see whether the server closes it.
const pause = 50 * time.Millisecond

// A trial is one measurement of one level, shared by an engine's workers.
// Its times count from epoch.
type trial struct {
	*Target
	result.Load
	shard result.Shard
	epoch time.Time
	// Attempts are planned until end, and counted if they finish after start.
	start, end, timeout time.Duration
	tallies             []tally
	habit               closingHabit
	dials               atomic.Int64
	abort               context.CancelCauseFunc
}

func (t *trial) now() time.Duration { return time.Since(t.epoch) }

// planned returns the time of the nth request of a fixed rate. Shards take turns.
func (t *trial) planned(n int64) time.Duration {
	shards := float64(max(t.shard.Count, 1))
	return time.Duration((float64(n) + float64(t.shard.Index)/shards) * 1e9 / t.Rate)
}

// dialFrom counts a new connection, and returns its source address if it needs one.
func (t *trial) dialFrom(address netip.AddrPort) (netip.Addr, bool) {
	return source(address, t.dials.Add(1)-1)
}

// closesByReset reports whether so many connections were made that their minute
// in TIME_WAIT could take the ports from this level or the next.
func (t *trial) closesByReset() bool { return t.dials.Load() >= 1000 }

// An exhaustion is the client's lack of something, which is no fault of the server's.
type exhaustion struct{ error }

// dialFailed ends the trial if err is the client's fault, and reports whether it did.
func (t *trial) dialFailed(address netip.AddrPort, err error) bool {
	// Without IPv6, connecting fails with the same error as without ports.
	advice := adviceFor(err, address.Addr().Is4() || t.route.hasWorked(address))
	if advice != "" {
		t.abort(exhaustion{errors.New(advice)})
	}
	return advice != ""
}
