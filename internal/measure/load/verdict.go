package load

import (
	"fmt"
	"time"

	"github.com/hotpath/hotpath/internal/measure/result"
)

// A usage is the share of the measured time that the load generator ran, and
// that it had work and waited for a core.
type usage struct{ running, waiting float64 }

func (u usage) busy() float64 { return min(u.running+u.waiting, 1) }

// saturated reports whether the generator ran out of CPU. Waiting counts for
// less than running: a light client waits whenever a heavy server shares its cores.
func (u usage) saturated() bool { return u.busy() >= 0.9 && u.running >= 0.3 || u.busy() >= 0.97 }

// A cpuSample is the time that some threads have run, and have waited for a core, by the trial's time at.
type cpuSample struct{ running, waiting, at time.Duration }

func (s cpuSample) since(earlier cpuSample, cores int) usage {
	available := float64(s.at-earlier.at) * float64(cores)
	if available <= 0 {
		return usage{}
	}
	return usage{float64(s.running-earlier.running) / available, float64(s.waiting-earlier.waiting) / available}
}

// level sums up a trial whose workers have ended, at time stopped if it was interrupted.
func (t *trial) level(stopped time.Duration) result.Level {
	total := &t.tallies[0]
	for i := 1; i < len(t.tallies); i++ {
		total.add(&t.tallies[i])
	}
	window := min(t.end, stopped) - t.start
	l := result.Level{
		Load: t.Load, OK: total.good.Load(), WrongBody: total.wrongBody, Reconnects: total.reconnects,
		Statuses: map[int]int64{}, Examples: map[string]string{},
		Started: t.epoch.Add(t.start).UTC(), Seconds: window.Seconds(), ClientBusyPercent: 100 * total.usage.busy(),
	}
	excused := t.habit.excused()
	for k, count := range l.Errors.Counts() {
		if *count = total.failures[k] - excused[k]; *count > 0 {
			l.Examples[result.ErrorKinds[k]] = total.examples[k]
		}
	}
	for status, count := range &total.statuses {
		if count > 0 {
			l.Statuses[status] = count
		}
	}
	l.Total()
	l.Latency, l.Histograms.Latency = total.latency.Summary()
	l.FailedLatency, l.Histograms.Failed = total.failedLatency.Summary()
	// Both are rates that the server did reach. The first misses work that is half
	// done when the level ends; the second is diluted by one slow last reply.
	l.QPS = max(float64(total.goodInWindow)/window.Seconds(), float64(l.OK)/max(window, total.lastGood-t.start).Seconds())
	t.judge(&l, total, stopped)
	return l
}

// judge adds what a reader must know before trusting the figures.
func (t *trial) judge(l *result.Level, total *tally, stopped time.Duration) {
	note := func(format string, arguments ...any) { l.Notes = append(l.Notes, fmt.Sprintf(format, arguments...)) }
	l.ClientBound = total.usage.saturated()
	if total.sent > 0 {
		late := float64(total.lateness) / float64(total.sent) / 1e6
		l.ClientBound = l.ClientBound || late > 5 && late > l.Latency.Mean/2
		if total.waitedForConnection > total.sent/20 {
			note("requests waited for a free connection, and the wait is in their latency; if real clients would open more, raise -c")
		}
	}
	// A stall delays some replies. Only a queue that keeps growing delays even the quickest.
	growth := total.quickestLate - total.quickestEarly
	l.FallingBehind = total.quickestEarly > 0 && growth > max(total.quickestEarly/2, (t.end-t.start)/200)
	if stopped < t.end || total.unfinished > 0 {
		note("interrupted after %.1f s, with %d requests unfinished and not counted", l.Seconds, total.unfinished)
	}
	if replies := t.habit.closesAfter.Load(); replies > 0 {
		note("the server closes a connection after reply %d without saying so; requests that crossed such a close are not counted", replies)
	} else if total.failedInWarmup > 0 && l.OK == l.Attempts {
		note("requests failed during the warm-up, which is not counted")
	}
	if t.Rate == 0 && l.OK > l.Errors.Timeout && l.Latency.P50 > l.Seconds*1000/5 {
		note("replies take over a fifth of the level's time, so QPS is rough; raise --duration")
	}
}
