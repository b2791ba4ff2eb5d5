package load

import (
	"cmp"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hotpath/hotpath/internal/measure/result"
)

// A kind of failure, in the order of result.ErrorKinds.
type kind int

const (
	connectFailure kind = iota
	readFailure
	writeFailure
	timeoutFailure
	protocolFailure
	statusFailure
	kinds
)

// A tally counts outcomes in constant memory. One goroutine at a time writes it;
// any may read the atomic counts, for progress.
type tally struct {
	good, failed atomic.Int64
	goodInWindow int64
	lastGood     time.Duration

	failures                   [kinds]int64
	examples                   [kinds]string
	statuses                   [1000]int64
	latency, failedLatency     result.Histogram
	wrongBody, reconnects      int64
	failedInWarmup, unfinished int64
	sent, waitedForConnection  int64
	lateness                   time.Duration // of sends that had a free connection
	usage                      usage
	// The quickest good replies to requests planned in the first and last fifths of a fixed rate.
	quickestEarly, quickestLate time.Duration
}

// noteSend records how the request of a fixed rate kept to its plan.
func (y *tally) noteSend(t *trial, planned, connectionFree, now time.Duration) {
	if planned < t.start {
		return
	}
	y.sent++
	y.lateness += now - max(planned, connectionFree)
	if connectionFree > planned {
		y.waitedForConnection++
	}
}

func (y *tally) noteTrend(t *trial, planned, latency time.Duration) {
	if fifth := (t.end - t.start) / 5; planned < t.start+fifth {
		y.quickestEarly = quicker(y.quickestEarly, latency)
	} else if planned >= t.end-fifth {
		y.quickestLate = quicker(y.quickestLate, latency)
	}
}

// quicker is min, where 0 is no time at all.
func quicker(a, b time.Duration) time.Duration { return cmp.Or(min(a, b), max(a, b)) }

func (y *tally) noteReconnect(t *trial, now time.Duration) {
	if now >= t.start {
		y.reconnects++
	}
}

// replied records an attempt that got a whole reply.
func (y *tally) replied(t *trial, planned, now time.Duration, status int, b *body) {
	switch good := b.isGood(status, t.Target); {
	case now-planned >= t.timeout:
		y.timedOut(t, now, "waiting for the reply")
		return
	case now < t.start && good:
		return
	case now < t.start:
		y.failedInWarmup++
		return
	case good:
		y.good.Add(1)
		y.latency.Record(now-planned, 1)
		if y.lastGood = max(y.lastGood, now); now < t.end {
			y.goodInWindow++
		}
		if t.Rate > 0 {
			y.noteTrend(t, planned, now-planned)
		}
	default:
		y.failedLatency.Record(now-planned, 1)
		if t.goodStatus[status] {
			y.wrongBody++
		}
		if y.count(t, statusFailure, now) {
			y.examples[statusFailure] = describeReply(t.Target, status, b)
		}
	}
	y.statuses[status]++
}

func describeReply(target *Target, status int, b *body) string {
	text := fmt.Sprint(status)
	if target.goodStatus[status] {
		text += " without the expected text"
	}
	if excerpt := strings.TrimSpace(strings.ToValidUTF8(string(b.excerpt), "\ufffd")); excerpt != "" {
		text += ": " + excerpt
	}
	return text
}

func (y *tally) timedOut(t *trial, now time.Duration, doing string) {
	if y.count(t, timeoutFailure, now) {
		y.examples[timeoutFailure] = doing
	}
	if now >= t.start {
		y.latency.Record(t.timeout, 1)
	}
}

// broke records an attempt whose connection failed. Replies is how many the
// connection had given, if no byte of this one came, and otherwise 0.
func (y *tally) broke(t *trial, k kind, now time.Duration, replies int64, err error) {
	if y.count(t, k, now) {
		y.examples[k] = err.Error()
	}
	if replies > 0 {
		t.habit.lost(replies, k, now >= t.start)
	}
}

// count adds a failure, and reports whether it is the first of its kind.
func (y *tally) count(t *trial, k kind, now time.Duration) bool {
	if now < t.start {
		y.failedInWarmup++
		return false
	}
	y.failed.Add(1)
	y.failures[k]++
	return y.failures[k] == 1
}

func (y *tally) add(other *tally) {
	y.good.Add(other.good.Load())
	y.goodInWindow += other.goodInWindow
	y.lastGood = max(y.lastGood, other.lastGood)
	for k, count := range other.failures {
		if y.failures[k] += count; y.examples[k] == "" {
			y.examples[k] = other.examples[k]
		}
	}
	for status, count := range &other.statuses {
		y.statuses[status] += count
	}
	y.latency.Add(&other.latency)
	y.failedLatency.Add(&other.failedLatency)
	y.wrongBody += other.wrongBody
	y.reconnects += other.reconnects
	y.failedInWarmup += other.failedInWarmup
	y.unfinished += other.unfinished
	y.sent += other.sent
	y.waitedForConnection += other.waitedForConnection
	y.lateness += other.lateness
	y.quickestEarly, y.quickestLate = quicker(y.quickestEarly, other.quickestEarly), quicker(y.quickestLate, other.quickestLate)
	if other.usage.busy() > y.usage.busy() {
		y.usage = other.usage
	}
}
