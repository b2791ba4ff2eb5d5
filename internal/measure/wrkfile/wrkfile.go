// Package wrkfile reads saved wrk output, and reads and writes the .dat files of wrktest.sh.
package wrkfile

import "github.com/hotpath/hotpath/internal/measure/result"

// Limits on what is read.
const (
	maxRows      = result.MaxImportedRepeats
	maxLineBytes = 4096
)

// impossibleRow is [result.Level.Impossible] with one more check, since these files always state a latency.
func impossibleRow(l *result.Level) string {
	why := l.Impossible()
	if why == "" && l.QPS > 0 && l.Latency.Mean == 0 {
		return "its latency is 0, which is how wrk shows that every request timed out"
	}
	return why
}
