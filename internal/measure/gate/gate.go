// Package gate decides whether a run, or a comparison of two runs, should fail a CI job.
package gate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hotpath/hotpath/internal/measure/result"
	"github.com/hotpath/hotpath/internal/measure/stats"
)

// A Verdict is the result of a check.
type Verdict struct {
	// Failures describes each missed threshold or regression.
	Failures []string
	// Err says in a few words why the check failed. It is nil if the check passed.
	Err error
}

// counted returns a verdict that fails if there is any failure. Its error gives their number.
func counted(failures []string, one, many string) Verdict {
	switch len(failures) {
	case 0:
		return Verdict{}
	case 1:
		return Verdict{failures, errors.New("1 " + one)}
	}
	return Verdict{failures, fmt.Errorf("%d %s", len(failures), many)}
}

// CheckGoal fails if any measured level misses a threshold of the goal.
func CheckGoal(run *result.Run, goal Goal) Verdict {
	var failures []string
	for i := range run.Levels {
		if level := &run.Levels[i]; level.Skipped == "" {
			for _, miss := range goal.Misses(run, level) {
				failures = append(failures, fmt.Sprintf("at %s, %s", level.Label(), miss))
			}
		}
	}
	return counted(failures, "threshold was missed", "thresholds were missed")
}

// CheckLoad is [CheckGoal] for a run that has just been made. It also fails if the run was
// interrupted, if no request succeeded, or if a capacity search found no rate.
func CheckLoad(run *result.Run, goal Goal) Verdict {
	verdict := CheckGoal(run, goal)
	switch {
	case run.Interrupted:
		verdict.Err = errors.New("interrupted; the levels measured so far are saved")
	case !slices.ContainsFunc(run.Levels, func(l result.Level) bool { return l.OK > 0 }):
		verdict.Err = errors.New("no request succeeded")
	case run.Capacity != nil && run.Capacity.Rate == 0:
		verdict.Err = errors.New("no rate met the goal")
	}
	return verdict
}

// CheckComparison fails if B is worse than A by more than the tolerance. It also
// fails if B has an impossible level, or if the runs have no level in common.
func CheckComparison(c stats.Comparison, tolerance Tolerance) Verdict {
	return counted(tolerance.regressions(c), "change is outside the tolerance", "changes are outside the tolerance")
}
