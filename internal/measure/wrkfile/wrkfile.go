// Package wrkfile reads saved wrk output, and reads and writes the .dat files of wrktest.sh.
package wrkfile

import "github.com/hotpath/hotpath/internal/measure/result"

// Limits on what is read.
const (
	maxRows      = result.MaxImportedRepeats
	maxLineBytes = 4096
)

// impossibleRow is impossible for a level of another tool's, which always states its latency.
func impossibleRow(l *result.Level) string {
	why := l.Impossible()
	if why == "" && l.QPS > 0 && l.Latency.Mean == 0 {
		return "its replies took no time, which is how wrk shows timeouts"
	}
	return why
}
