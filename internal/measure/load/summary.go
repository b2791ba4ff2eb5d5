package load

import (
	"fmt"
	"time"

	"github.com/hotpath/hotpath/internal/measure/result"
)

// level sums up a trial whose workers have ended. If it was interrupted, stopped says when.
func (t *trial) level(stopped time.Duration) result.Level {
	total := &t.tallies[0]
	for i := 1; i < len(t.tallies); i++ {
		total.add(&t.tallies[i])
	}
	window := min(t.end, stopped) - t.start
	l := result.Level{
		Load: t.Load, OK: total.good.Load(), WrongBody: total.wrongBody, Reconnects: total.reconnects,
		Statuses: map[int]int64{}, Examples: map[string]string{},
		Started: t.epoch.Add(t.start).UTC(), Seconds: window.Seconds(), ClientBusyPercent: 100 * total.cpu.busy(),
	}
	notFailures := t.keepAlive.lossesAtLimit()
	for k, count := range l.Errors.Counts() {
		if *count = total.failures[k] - notFailures[k]; *count > 0 {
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
	// done when the level ends, and one slow last reply lowers the second.
	l.QPS = max(float64(total.goodInWindow)/window.Seconds(), float64(l.OK)/max(window, total.lastGood-t.start).Seconds())
	t.addWarnings(&l, total, stopped)
	return l
}

// addWarnings adds what a reader must know before trusting the figures.
func (t *trial) addWarnings(l *result.Level, total *tally, stopped time.Duration) {
	note := func(format string, arguments ...any) { l.Notes = append(l.Notes, fmt.Sprintf(format, arguments...)) }
	l.ClientBound = total.cpu.saturated()
	if total.sent > 0 {
		late := float64(total.lateness) / float64(total.sent) / 1e6
		l.ClientBound = l.ClientBound || late > 5 && late > l.Latency.Mean/2
		if total.waitedForConnection > total.sent/20 {
			note("requests waited for a free connection, and their latency includes that wait; if real clients would open more connections, raise -c")
		}
	}
	// A stall delays some replies. Only a queue that keeps growing delays even the fastest.
	growth := total.fastestLate - total.fastestEarly
	l.FallingBehind = total.fastestEarly > 0 && growth > max(total.fastestEarly/2, (t.end-t.start)/200)
	if stopped < t.end || total.unfinished > 0 {
		note("interrupted after %.1f s, with %d requests unfinished and not counted", l.Seconds, total.unfinished)
	}
	if replies := t.keepAlive.confirmed.Load(); replies > 0 {
		note("the server closes each connection after reply %d without announcing it; requests that were sent just before such a close are not counted", replies)
	} else if total.failedInWarmup > 0 && l.OK == l.Attempts {
		note("requests failed during the warm-up, which is not counted")
	}
	if t.Rate == 0 && l.OK > l.Errors.Timeout && l.Latency.P50 > l.Seconds*1000/5 {
		note("a typical reply takes more than a fifth of the level's duration, so QPS is imprecise; raise --duration")
	}
}
