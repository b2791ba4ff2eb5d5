package profile

import (
	"fmt"

	"github.com/hotpath/hotpath/internal/measure/result"
)

var (
	allocating = re(`^runtime\.(mallocgc\w*|newobject|gcAssistAlloc\w*)$`)
	collecting = re(`^runtime\.(gcBgMarkWorker(\.func\d+)?|gcDrain\w*|bgsweep|bgscavenge|wbBufFlush\w*|gcStart)$`)
	// Idle workers use only cores that nothing else wants.
	collectingIdly = re(`^runtime\.gcDrainMarkWorkerIdle$`)

	joining    = re(`^runtime\.concat(string|byte)\w*$|^strings\.Join$|^bytes\.Join$|^fmt\.Sprintf?$`)
	converting = re(`^runtime\.stringtoslicebyte$`)
	hashing    = re(`^crypto/(internal/fips140/)?(md5|sha1|sha256|sha512|sha3|hmac)\.(Sum\w*|\(\*([dD]igest|HMAC|hmac)\)\.Write)$`)
	hashing256 = re(`^crypto/(internal/fips140/)?sha256\.`)
)

const (
	reuseAdvice = "reuse buffers, size slices and maps in advance, and keep short-lived values off the heap"
	// joinReach is how many lines above a hash a join may be and still count as feeding it.
	joinReach = 2
	// churn is the rate of allocation, in bytes a second, from which it is worth a finding.
	churn = 100 << 20
)

func (j *judge) seekCollection() {
	allocators, collectors, idlers := j.matching(allocating), j.matching(collecting), j.matching(collectingIdly)
	var t tally
	var allocation int64
	for _, sample := range j.samples {
		if depth := j.find(sample.frames, allocators); depth >= 0 {
			allocation += sample.value
			t.add(sample.value, j.callerIn(sample.frames[:depth]))
		} else if j.find(sample.frames, collectors) >= 0 && j.find(sample.frames, idlers) < 0 {
			t.add(sample.value, "")
		}
	}
	j.report(cause{
		kind: "gc", leastPercent: 10,
		what:   fmt.Sprintf("Managing memory (allocation %.1f%%, garbage collection %.1f%%)", j.analysis.Percent(allocation), j.analysis.Percent(t.value-allocation)),
		change: "Allocate less where the allocation profile points: " + reuseAdvice + ". If memory is to spare, raise GOGC and set GOMEMLIMIT.",
	}, t)
}

// seekChurn needs a profile that covers a known time.
func (j *judge) seekChurn() {
	a := j.analysis
	if a.Seconds == 0 || float64(a.Total)/a.Seconds < churn {
		return
	}
	var t tally
	for _, sample := range j.samples {
		t.add(sample.value, j.callerIn(sample.frames))
	}
	if caller, value := t.chief(); a.Percent(value) >= leastAllocationPercent {
		j.found = append(j.found, result.Finding{
			Kind: "allocation", Percent: a.Percent(value), Function: caller,
			Text:   fmt.Sprintf("The program allocates %.0f MiB a second, %.1f%% of it from %s.", float64(a.Total)/a.Seconds/(1<<20), a.Percent(value), caller),
			Change: "Allocate less there: " + reuseAdvice + ".",
		})
	}
}

// seekJoins finds strings that are joined on, or just above, a line that hashes.
func (j *judge) seekJoins() {
	joins, conversions, hashes := j.matching(joining), j.matching(converting), j.matching(hashing)
	if joins == nil || hashes == nil {
		return
	}
	// A place is a line, whichever instruction of it made the call.
	callerOf := func(sample sample, marks []bool) (place frame, found bool) {
		depth := j.find(sample.frames, marks)
		if depth < 1 {
			return place, false
		}
		place = j.frames[sample.frames[depth-1]]
		return frame{function: place.function, line: place.line}, !j.standard[place.function] && place.line > 0
	}
	sha256 := j.matching(hashing256)
	feeds := map[frame]bool{} // true if it feeds SHA-256
	joined, converted := map[frame]int64{}, map[frame]int64{}
	for _, sample := range j.samples {
		if place, found := callerOf(sample, hashes); found {
			for range joinReach + 1 {
				feeds[place] = feeds[place] || j.find(sample.frames, sha256) >= 0
				place.line--
			}
		} else if place, found := callerOf(sample, joins); found {
			joined[place] += sample.value
		} else if place, found := callerOf(sample, conversions); found {
			converted[place] += sample.value
		}
	}
	var t tally
	change := "Write the parts to the hash one after another, or append them to an array on the stack."
	for place, value := range joined {
		if isSHA256, found := feeds[place]; found {
			t.add(value+converted[place], j.functions[place.function].name)
			if isSHA256 {
				change = "Hash the parts without joining them: Sum256(token, salt) in " + library + "digest does so with no allocation."
			}
		}
	}
	j.report(cause{kind: "string_join", what: "Joining strings just before hashing them", change: change, leastPercent: 1}, t)
}
