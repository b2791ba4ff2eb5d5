package bench

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hotpath/hotpath/internal/measure/result"
)

// strayBytes is about the most that the runtime allocates for itself during a run.
const strayBytes = 64 << 10

func isGated(unit string) bool {
	return unit == result.TimeUnit || unit == result.AllocsUnit || unit == result.BytesUnit
}

// Compare sets each later set against the first. A slowdown must pass tolerance, in percent, to count.
func Compare(sets []*Set, tolerance float64) (*result.Benchmarks, error) {
	c := &comparer{Benchmarks: result.Benchmarks{TolerancePercent: tolerance}}
	if len(sets) == 1 {
		c.describe(sets[0])
	}
	for _, set := range sets[1:] {
		if err := c.compare(sets[0], set); err != nil {
			return nil, err
		}
	}
	return &c.Benchmarks, nil
}

// CompareFiles is [Compare] on saved output.
func CompareFiles(oldPath, newPath string, tolerance float64) (*result.Benchmarks, error) {
	old, err := Read(oldPath)
	if err != nil {
		return nil, err
	}
	latest, err := Read(newPath)
	if err != nil {
		return nil, err
	}
	outcome, err := Compare([]*Set{old, latest}, tolerance)
	if err == nil && slices.ContainsFunc(outcome.Comparisons[0].Benchmarks, func(b result.Benchmark) bool { return risenUnit(b) != "" }) {
		outcome.Notes = append(outcome.Notes, "saved output does not say which line allocates; --go and --ref do")
	}
	return outcome, err
}

type comparer struct{ result.Benchmarks }

func (c *comparer) note(format string, arguments ...any) {
	if note := fmt.Sprintf(format, arguments...); !slices.Contains(c.Notes, note) {
		c.Notes = append(c.Notes, note)
	}
}

func (c *comparer) describe(set *Set) {
	only := result.BenchmarkComparison{New: set.Label}
	for _, key := range set.order {
		b := result.Benchmark{Package: key.pkg, Name: key.name}
		for _, unit := range set.benchmarks[key].units {
			b.Metrics = append(b.Metrics, result.Metric{Unit: unit, New: estimate(newSample(set.benchmarks[key].values[unit]))})
		}
		only.Benchmarks = append(only.Benchmarks, b)
	}
	c.Comparisons = append(c.Comparisons, only)
}

func (c *comparer) compare(old, latest *Set) error {
	comparison := result.BenchmarkComparison{Old: old.Label, New: latest.Label}
	partners, paired := c.pair(old, latest), map[id]bool{}
	var added, removed []string
	for _, key := range latest.order {
		partner, found := partners[key]
		if !found {
			added = append(added, key.name)
			continue
		}
		paired[partner] = true
		comparison.Benchmarks = append(comparison.Benchmarks, c.benchmark(key, old.benchmarks[partner], latest.benchmarks[key]))
	}
	if len(paired) == 0 {
		return fmt.Errorf("%s and %s have no benchmark in common", old.Label, latest.Label)
	}
	for _, key := range old.order {
		if !paired[key] {
			removed = append(removed, key.name)
		}
	}
	for i, names := range [][]string{removed, added} {
		const named = 5
		if len(names) > named {
			names = append(names[:named], fmt.Sprintf("and %d more", len(names)-named))
		}
		if len(names) > 0 {
			c.note("not compared, being only in %s: %s", []string{old.Label, latest.Label}[i], strings.Join(names, ", "))
		}
	}
	if machines := slices.Compact(slices.Concat(old.machines, latest.machines)); len(machines) > 1 {
		c.note("the results come from different CPUs (%s), so their times say little", strings.Join(machines, "; "))
	}
	c.Comparisons = append(c.Comparisons, comparison)
	return nil
}

var processors = regexp.MustCompile(`-\d+$`)

// pair finds each benchmark's partner in the old set. Pasted output may lack its
// package, and a name ends in GOMAXPROCS, so those are given up if nothing else matches.
func (c *comparer) pair(old, latest *Set) map[id]id {
	for _, loosen := range []struct{ pkg, procs bool }{{false, false}, {true, false}, {false, true}, {true, true}} {
		index := func(s *Set) map[id]id {
			loose, suffix := map[id]id{}, processors.FindString(s.order[0].name)
			for _, key := range s.order {
				if !strings.HasSuffix(key.name, suffix) {
					suffix = ""
				}
			}
			for _, key := range s.order {
				name := key
				if loosen.pkg {
					name.pkg = ""
				}
				if loosen.procs {
					name.name = strings.TrimSuffix(name.name, suffix)
				}
				if _, ambiguous := loose[name]; ambiguous {
					return nil
				}
				loose[name] = key
			}
			return loose
		}
		before, partners := index(old), map[id]id{}
		for name, key := range index(latest) {
			if partner, found := before[name]; found {
				partners[key] = partner
			}
		}
		if len(partners) > 0 && loosen.procs {
			c.note("the names differ in their last number, which is taken to be GOMAXPROCS")
		}
		if len(partners) > 0 {
			return partners
		}
	}
	return nil
}

func (c *comparer) benchmark(key id, old, latest *samples) result.Benchmark {
	b := result.Benchmark{Package: key.pkg, Name: key.name, Metrics: []result.Metric{}}
	countVerdict := ""
	for _, unit := range latest.units {
		if old.values[unit] != nil {
			b.Metrics = append(b.Metrics, judge(unit, old.values[unit], latest.values[unit], c.TolerancePercent))
			if unit == result.AllocsUnit {
				countVerdict = b.Metrics[len(b.Metrics)-1].Verdict
			}
		}
	}
	counts := latest.values[result.AllocsUnit]
	if counts == nil || old.values[result.AllocsUnit] == nil {
		c.note("some results have no allocs/op, so their allocations were not compared; run them with -benchmem")
	}
	for i := range b.Metrics {
		m := &b.Metrics[i]
		// Bytes without allocations are set-up spread over the run, and fewer but larger allocations are a trade.
		stray := m.P == nil && (m.New.Median-m.Old.Median)*float64(latest.iterations) < strayBytes
		if m.Unit == result.BytesUnit && m.Verdict == result.Regressed && countVerdict != result.Regressed &&
			(stray || countVerdict == result.Improved || counts != nil && slices.Max(counts) == 0) {
			m.Verdict = result.Changed
		}
		if m.Verdict == result.TooFewRuns && m.Unit == result.TimeUnit {
			c.note("with so few runs a change in time cannot be told from noise, so none fails the check; use -count 10")
		}
	}
	if slices.ContainsFunc(b.Metrics, func(m result.Metric) bool { return m.Verdict == result.Regressed }) {
		c.Regressions++
	}
	return b
}

// risenUnit returns the unit in which a benchmark allocates more, or "".
func risenUnit(b result.Benchmark) (unit string) {
	for _, m := range b.Metrics {
		if m.Verdict == result.Regressed && m.Unit != result.TimeUnit && unit != result.AllocsUnit {
			unit = m.Unit
		}
	}
	return unit
}
