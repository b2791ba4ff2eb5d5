package gate

import (
	"fmt"

	"github.com/hotpath/hotpath/internal/measure/result"
	"github.com/hotpath/hotpath/internal/measure/stats"
)

// A Tolerance is how much worse than A the run B may be.
type Tolerance struct {
	// Percent applies to QPS and to mean latency.
	Percent float64
	// SuccessPoints is in percentage points of the success rate.
	SuccessPoints float64
}

// regressions describes each place where B is worse than the tolerance allows.
// A change in QPS or latency does not count if the repeats show that it is noise.
func (t Tolerance) regressions(c stats.Comparison) (found []string) {
	const slack = 1e-9 // A change of exactly the tolerance passes.
	compared := false
	for _, p := range c.Levels {
		if p.A == nil || p.B == nil {
			continue
		}
		compared = true
		if r := p.QPS.Ratio; r != nil && 100*(1-*r) > t.Percent+slack && p.QPS.Verdict != result.NotSignificant {
			found = append(found, fmt.Sprintf("at %s, QPS fell by %.1f%%", p.Label(), 100*(1-*r)))
		}
		if r := p.Mean.Ratio; r != nil && 100*(*r-1) > t.Percent+slack && p.Mean.Verdict != result.NotSignificant {
			found = append(found, fmt.Sprintf("at %s, mean latency rose by %.1f%%", p.Label(), 100*(*r-1)))
		}
		if fall := p.A.SuccessPercent - p.B.SuccessPercent; fall > t.SuccessPoints+slack && !p.A.SuccessUnknown && !p.B.SuccessUnknown {
			found = append(found, fmt.Sprintf("at %s, success fell by %.2f points", p.Label(), fall))
		}
	}
	if !compared {
		found = append(found, "the runs have no level in common")
	}
	for _, row := range c.B.Rejected {
		found = append(found, fmt.Sprintf("%s has an impossible result at %s", c.B.Name, row))
	}
	return found
}
