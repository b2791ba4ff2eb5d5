package result

import (
	"fmt"
	"slices"

	"golang.org/x/perf/benchmath"
)

// What can be said of a difference.
const (
	Significant    = "significant"
	NotSignificant = "not significant"
	Untested       = "untested" // a side has no repeats
)

// A Comparison holds every level of two runs, lightest first.
type Comparison struct {
	A, B   *Run
	Levels []Pair
}

// A Pair is one load in both runs. A side that did not measure it is nil, and the changes are then zero.
type Pair struct {
	Load
	A    *Level `json:"a"`
	B    *Level `json:"b"`
	QPS  Change `json:"qps"`
	Mean Change `json:"mean"`
	P99  Change `json:"p99"`
}

// A Change is B's figure over A's. Ratio is nil when A's is 0, or either latency was not measured.
type Change struct {
	Ratio   *float64 `json:"ratio"`
	Verdict string   `json:"verdict,omitempty"`
	// P is from Welch's t-test on the repeats. A rank test could never reach 0.05 with three a side.
	P *float64 `json:"p,omitempty"`
}

// Compare pairs the levels of two runs.
func Compare(a, b *Run) Comparison {
	var loads []Load
	for _, level := range slices.Concat(a.Levels, b.Levels) {
		loads = append(loads, level.Load)
	}
	slices.SortFunc(loads, Load.Compare)
	c := Comparison{A: a, B: b}
	for _, load := range slices.Compact(loads) {
		p := Pair{Load: load, A: Measured(a.Levels, load), B: Measured(b.Levels, load)}
		if p.A != nil && p.B != nil {
			p.QPS = p.change(p.A.QPS, p.B.QPS, func(r Repeat) float64 { return r.QPS })
			if p.B.Latency.Mean > 0 {
				p.Mean = p.change(p.A.Latency.Mean, p.B.Latency.Mean, func(r Repeat) float64 { return r.Mean })
			}
			if p.B.Latency.P99 > 0 {
				p.P99 = p.change(p.A.Latency.P99, p.B.Latency.P99, func(r Repeat) float64 { return r.P99 })
			}
		}
		c.Levels = append(c.Levels, p)
	}
	return c
}

// Measured is [Find] for levels that were not skipped.
func Measured(levels []Level, load Load) *Level {
	if level := Find(levels, load); level != nil && level.Skipped == "" {
		return level
	}
	return nil
}

func (p *Pair) change(a, b float64, figure func(Repeat) float64) Change {
	if a == 0 {
		return Change{}
	}
	change := Change{Ratio: new(b / a), Verdict: Untested}
	var samples [2]*benchmath.Sample
	for side, level := range []*Level{p.A, p.B} {
		var values []float64
		for _, repeat := range level.Repeats {
			values = append(values, figure(repeat))
		}
		if len(values) < 2 || slices.Max(values) == 0 && (side == 0 || b > 0) { // The repeats lack this figure.
			return change
		}
		samples[side] = benchmath.NewSample(values, &benchmath.DefaultThresholds)
	}
	test := benchmath.AssumeNormal.Compare(samples[0], samples[1])
	if len(test.Warnings) > 0 && samples[0].Values[0] != samples[1].Values[0] {
		test.P = 0 // Neither side varies at all, and they differ.
	}
	change.P, change.Verdict = &test.P, NotSignificant
	if test.P < benchmath.DefaultThresholds.CompareAlpha {
		change.Verdict = Significant
	}
	return change
}

// Regressions describes where B is worse than A: by more than percent in QPS or
// mean latency, unless repeats show that to be noise, or by more than points in success.
func (c Comparison) Regressions(percent, points float64) (found []string) {
	const slack = 1e-9 // A change of exactly the tolerance passes.
	compared := false
	for _, p := range c.Levels {
		if p.A == nil || p.B == nil {
			continue
		}
		compared = true
		if r := p.QPS.Ratio; r != nil && 100*(1-*r) > percent+slack && p.QPS.Verdict != NotSignificant {
			found = append(found, fmt.Sprintf("at %s, QPS fell by %.1f%%", p.Label(), 100*(1-*r)))
		}
		if r := p.Mean.Ratio; r != nil && 100*(*r-1) > percent+slack && p.Mean.Verdict != NotSignificant {
			found = append(found, fmt.Sprintf("at %s, mean latency rose by %.1f%%", p.Label(), 100*(*r-1)))
		}
		if fall := p.A.SuccessPercent - p.B.SuccessPercent; fall > points+slack && !p.A.SuccessUnknown && !p.B.SuccessUnknown {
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
