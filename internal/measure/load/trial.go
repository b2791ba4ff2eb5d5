package load

import (
	"context"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/hotpath/hotpath/internal/measure/result"
)

// A trial is one measurement of one level, shared by an engine's workers.
// Its times count from epoch.
type trial struct {
	*Target
	result.Load
	shard result.Shard
	epoch time.Time
	// Attempts are planned until end, and counted if they finish after start.
	start, end, timeout time.Duration
	tallies             []tally // one for each worker
	keepAlive           keepAliveLimit
	dials               atomic.Int64
	abort               context.CancelCauseFunc
}

func (t *Target) newTrial(load result.Load, o Options, abort context.CancelCauseFunc) *trial {
	measured := &trial{
		Target: t, Load: load, shard: o.Shard, abort: abort, tallies: make([]tally, min(o.Threads, load.Connections)),
		epoch: time.Now(), start: o.Warmup, end: o.Warmup + o.Duration, timeout: o.Timeout,
		keepAlive: keepAliveLimit{losses: map[int64]*[failureKinds]int64{}},
	}
	for i := range measured.tallies {
		measured.tallies[i].timeline = newTimeline(measured.start, measured.end)
	}
	return measured
}

// shareWithin returns the fraction of an attempt's time that lay between the level's start and its end.
func (t *trial) shareWithin(attempt span) float64 {
	if attempt.from >= t.start && attempt.to <= t.end {
		return 1
	}
	return float64(max(min(attempt.to, t.end)-max(attempt.from, t.start), 0)) / float64(max(attempt.length(), 1))
}

func (t *trial) now() time.Duration { return time.Since(t.epoch) }

// planned returns the time of the nth request of a fixed rate. Shards take turns.
func (t *trial) planned(n int64) time.Duration {
	shards := float64(max(t.shard.Count, 1))
	return time.Duration((float64(n) + float64(t.shard.Index)/shards) * 1e9 / t.Rate)
}

// dialFrom counts a new connection, and returns its source address if it needs one.
func (t *trial) dialFrom(address netip.AddrPort) (netip.Addr, bool) {
	return sourceAddress(address, t.dials.Add(1)-1)
}

// closesByReset reports whether sockets should be closed with a reset. After many
// connections, their minute in TIME_WAIT could leave this level or the next without ports.
func (t *trial) closesByReset() bool { return t.dials.Load() >= 1000 }
