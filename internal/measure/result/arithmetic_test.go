package result

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hotpath/hotpath/internal/testenv"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func levelOf(latencies ...time.Duration) Level {
	var h Histogram
	for _, latency := range latencies {
		h.Record(latency, 1)
	}
	level := Level{Load: Load{Connections: 5}, OK: int64(len(latencies)), QPS: float64(len(latencies)) / 10, Seconds: 10, Started: noon}
	level.Latency, level.Histograms.Latency = h.Summary()
	level.Total()
	return level
}

func shards(levels ...Level) (runs []*Run) {
	for i, level := range levels {
		runs = append(runs, &Run{Name: fmt.Sprint("part", i), Shard: Shard{i, len(levels)}, Levels: []Level{level}})
	}
	return runs
}

func TestMergedShardsEqualOneRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var parts []Level
		var all []time.Duration
		for range rapid.IntRange(1, 4).Draw(t, "shards") {
			var latencies []time.Duration
			for _, us := range rapid.SliceOf(rapid.Int64Range(1, 60e6)).Draw(t, "latencies") {
				latencies = append(latencies, time.Duration(us)*time.Microsecond)
			}
			parts, all = append(parts, levelOf(latencies...)), append(all, latencies...)
		}
		got, want := testenv.Must(Merge("", shards(parts...))).Levels[0], levelOf(all...)
		if math.Abs(got.Latency.Mean-want.Latency.Mean) > 1e-6 || math.Abs(got.QPS-want.QPS) > 1e-9 {
			t.Fatalf("got %+v, want %+v", got, want)
		}
		if got.Latency.Mean = want.Latency.Mean; got.Latency != want.Latency || got.Histograms != want.Histograms || got.OK != want.OK || got.Connections != 5*len(parts) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
		if slices.Sort(all); len(all) > 0 {
			if exact := all[(99*len(all)+99)/100-1].Seconds() * 1000; got.Latency.P99 < exact*(1-1e-9) || got.Latency.P99 > exact*1.001 {
				t.Fatalf("p99 is %v, want %v", got.Latency.P99, exact)
			}
		}
	})
}

func TestShardsThatRanApartDoNotAddTheirQPS(t *testing.T) {
	first, second := levelOf(time.Second), levelOf(time.Second)
	second.Started = noon.Add(10 * time.Second)
	if got := testenv.Must(Merge("", shards(first, second))).Levels[0]; got.QPS != 0.1 || len(got.Notes) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestMergeRefusesWhatWouldBeWrong(t *testing.T) {
	for want, spoil := range map[string]func([]*Run) []*Run{
		"shard 1/2 is missing":     func(r []*Run) []*Run { return r[:1] },
		"shard 0/2 is given twice": func(r []*Run) []*Run { return []*Run{r[0], r[0]} },
		"part0 is given twice":     func(r []*Run) []*Run { r[0].Shard = Shard{}; return []*Run{r[0], r[0]} },
		"different requests":       func(r []*Run) []*Run { r[1].URL = "http://other"; return r },
		"no histograms":            func(r []*Run) []*Run { r[1].Source = FromDat; return r },
		"duration":                 func(r []*Run) []*Run { r[1].Duration = 3; return r },
		"damaged":                  func(r []*Run) []*Run { r[1].Levels[0].Histograms.Latency = "HIST"; return r },
		"does not match":           func(r []*Run) []*Run { r[1].Levels[0].OK++; return r },
	} {
		if _, err := Merge("", spoil(shards(levelOf(time.Second), levelOf(time.Second)))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	runs := shards(levelOf(time.Second), Level{Load: Load{Connections: 5}, Skipped: "no ports"})
	if got := testenv.Must(Merge("", runs)).Levels[0]; got.Skipped != "part1: no ports" || got.OK != 0 || got.Connections != 10 {
		t.Errorf("half a level gave %+v", got)
	}
}

func TestSharesAddUp(t *testing.T) {
	if got := []int{Shard{0, 3}.Share(11), Shard{1, 3}.Share(11), Shard{2, 3}.Share(11), Shard{}.Share(11)}; !slices.Equal(got, []int{4, 4, 3, 11}) {
		t.Error(got)
	}
}

func dat(rows ...string) *Run { return testenv.Must(Parse([]byte(strings.Join(rows, "\n")))) }

func repeated(qps ...float64) *Run {
	var rows []string
	for _, q := range qps {
		rows = append(rows, fmt.Sprint("10 ", q, " 5 100"))
	}
	return dat(rows...)
}

func TestCompareShowsEveryLevel(t *testing.T) {
	var got []string
	for _, pair := range Compare(dat("6 100 2 100", "20 5 5 100", "50 0 0 0"), dat("6 150 1 100", "50 1 1 100", "9 1 1 100")).Levels {
		text := fmt.Sprint(pair.Connections, " ", pair.A != nil, " ", pair.B != nil)
		if pair.QPS.Ratio != nil {
			text += fmt.Sprint(" ", *pair.QPS.Ratio, " ", *pair.Mean.Ratio, " ", pair.QPS.Verdict)
		}
		got = append(got, text)
	}
	if want := []string{"6 true true 1.5 0.5 untested", "9 false true", "20 true false", "50 true true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestVerdictsAndTolerance(t *testing.T) {
	for _, c := range []struct {
		a, b                *Run
		verdict, regression string
	}{
		{repeated(100, 101, 99), repeated(80, 81, 79), Significant, "QPS fell by 20.0%"},
		{repeated(100, 100), repeated(80, 80), Significant, "QPS fell"},
		{repeated(100, 100), repeated(100, 100), NotSignificant, ""},
		{repeated(100, 101, 99), repeated(97, 98, 96), Significant, ""},
		{repeated(100, 140, 60), repeated(80, 120, 40), NotSignificant, ""},
		{repeated(80, 81, 79), repeated(100, 101, 99), Significant, ""},
		{repeated(100), repeated(95), Untested, ""},
		{repeated(100), repeated(94, 94), Untested, "QPS fell by 6.0%"},
		{repeated(100), dat("10 100 6 100"), Untested, "latency rose by 20.0%"},
		{repeated(100), dat("10 100 5 99"), Untested, "success fell by 1.00 points"},
		{repeated(100), dat("10 0 0 0"), Untested, "QPS fell by 100.0%"},
		{repeated(100), dat("10 100 5 100", "20 0.00 0 -nan"), Untested, "impossible"},
		{repeated(100), dat("11 100 5 100"), "", "no level in common"},
	} {
		comparison := Compare(c.a, c.b)
		found := strings.Join(comparison.Regressions(5, 0.1), "; ")
		if got := comparison.Levels[0].QPS.Verdict; got != c.verdict || !strings.Contains(found, c.regression) || c.regression == "" && found != "" {
			t.Errorf("%q against %q: got %s and %q, want %s and %q", c.a.Dat(), c.b.Dat(), got, found, c.verdict, c.regression)
		}
	}
	// With equal variances and two degrees of freedom, p = 1 - t/sqrt(2+t²), and here t² = 8.
	if p := *Compare(repeated(9, 11), repeated(13, 15)).Levels[0].QPS.P; math.Abs(p-(1-math.Sqrt(0.8))) > 1e-9 {
		t.Errorf("p is %v", p)
	}
}

func TestGoals(t *testing.T) {
	run := &Run{Timeout: 2}
	level := &Level{QPS: 1000, SuccessPercent: 99.9, Latency: Latency{Mean: 20, P99: 500, P999: 2000}, Errors: Errors{Timeout: 1}}
	for text, met := range map[string]bool{
		"p99<=500ms": true, "p99<500ms": false, "P99 < 0.6s": true, "mean<19999us": false, "qps>=1k": true, "qps>1000": false,
		"success>=99.9%": true, "success>99.9": false, "p99<1s,success>=100": false,
		"p999<3s": false, // It is only known to be past the timeout.
		"p50<1s":  false, // It was not measured.
	} {
		if misses := testenv.Must(ParseGoal(text)).Misses(run, level); (len(misses) == 0) != met {
			t.Errorf("%s: misses %q", text, misses)
		}
	}
	for _, text := range []string{"", "p99<500", "p99>1s", "p98<1s", "success<5", "success>101", "qps>5ms", "p99=1s", "p99<1s,"} {
		if goal, err := ParseGoal(text); err == nil {
			t.Errorf("%q was read as %v", text, goal)
		}
	}
}
