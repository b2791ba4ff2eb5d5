package gate

import (
	"fmt"

	"github.com/hotpath/hotpath/internal/measure/result"
	"github.com/hotpath/hotpath/internal/measure/stats"
)

// slack lets a change of exactly the tolerance pass.
const slack = 1e-9

// A Tolerance is how much worse than A the run B may be.
type Tolerance struct {
	// Percent applies to QPS, to mean latency and to capacity.
	Percent float64
	// SuccessPoints is in percentage points of the success rate.
	SuccessPoints float64
}

// regressions describes each place where B is worse than the tolerance allows, or may be.
func (t Tolerance) regressions(c *stats.Comparison) (found []string) {
	compared := false
	if a, b := c.A.Capacity, c.B.Capacity; a != nil && b != nil && a.Goal == b.Goal && a.Rate > 0 {
		compared = true
		if fall := 100 * (1 - b.Rate/a.Rate); fall > t.Percent+slack {
			found = append(found, fmt.Sprintf("capacity fell by %.1f%%", fall))
		}
	}
	for i := range c.Levels {
		p := &c.Levels[i]
		var problems []string
		if p.A != nil && p.B != nil {
			compared, problems = true, t.worsenings(p)
		}
		// A search chooses its own rates, and overloads the server on purpose.
		if p.A != nil && c.A.Capacity == nil && result.Find(c.B.Levels, p.Load) == nil {
			problems = append(problems, "B has no result")
		}
		if p.B != nil && c.B.Capacity == nil && len(p.B.Outages) > 0 {
			problems = append(problems, "in B "+p.B.DescribeOutages())
		}
		for _, problem := range problems {
			found = append(found, fmt.Sprintf("at %s, %s", p.Label(), problem))
		}
	}
	if !compared {
		found = append(found, "the runs have no level in common")
	}
	for i, run := range []*result.Run{c.A, c.B} {
		for _, gap := range unmeasured(run) {
			found = append(found, "in "+"AB"[i:i+1]+", "+gap)
		}
	}
	return found
}

// worsenings describes what is past the tolerance at a level that both runs measured.
func (t Tolerance) worsenings(p *stats.Pair) (found []string) {
	check := func(change *result.Change, what string, direction float64) {
		if change.Ratio == nil {
			return
		}
		if percent := 100 * direction * (*change.Ratio - 1); percent > t.Percent+slack {
			text := fmt.Sprintf("%s by %.1f%%", what, percent)
			if change.Inconclusive = change.Verdict == result.NotSignificant; change.Inconclusive {
				text += ", which is inconclusive: the repeats vary too much to confirm it, so measure again with more --repeats"
			}
			found = append(found, text)
		}
	}
	check(&p.QPS, "QPS fell", -1)
	check(&p.Mean, "mean latency rose", 1)
	if p.A.QPS == 0 && p.B.QPS == 0 {
		found = append(found, "no request succeeded in either run")
	}
	if fall := p.A.SuccessPercent - p.B.SuccessPercent; fall > t.SuccessPoints+slack && !p.A.SuccessUnknown && !p.B.SuccessUnknown {
		found = append(found, fmt.Sprintf("success fell by %.2f points", fall))
	}
	return found
}
