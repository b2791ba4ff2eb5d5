package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/hotpath/hotpath/internal/measure/result"
)

// Limits on the profiles of one load-test level. They keep a run with the maximum
// number of levels within the size limit of a run file.
const (
	levelBoxes     = 1000
	levelFunctions = 20
	levelDuration  = time.Minute
	heapTimeout    = 10 * time.Second
)

var profiling = re(`^(runtime|net/http)/pprof\.`)

// A Capture holds a server's profiles for one period of time. Either profile may be nil.
type Capture struct{ CPU, Allocations *pprof.Profile }

// A Recording is a capture in progress. Start and Cancel do nothing on a nil Recording.
type Recording struct {
	endpoint *Endpoint
	ctx      context.Context
	cancel   context.CancelFunc

	before          *pprof.Profile
	began           time.Time
	cpu             *pprof.Profile
	cpuErr, heapErr error
	done            chan struct{}
}

// Record begins a recording by reading what the server has allocated so far. Call it before the load begins.
func (e *Endpoint) Record(ctx context.Context) *Recording {
	r := &Recording{endpoint: e, done: make(chan struct{})}
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.before, r.heapErr = r.heap()
	return r
}

// heap fetches a heap profile. It makes the server collect garbage first, because the counts
// are updated only by a collection. That would disturb the load, so heap is called before
// and after the load instead of using allocs?seconds=.
func (r *Recording) heap() (*pprof.Profile, error) {
	return r.endpoint.get(r.ctx, r.endpoint.sibling("heap", url.Values{"gc": {"1"}}), heapTimeout)
}

// Start takes a CPU profile in the background, after a warm-up that begins now.
func (r *Recording) Start(warmup, duration time.Duration) {
	if r == nil {
		return
	}
	r.began, duration = time.Now(), min(duration, levelDuration)
	go func() {
		defer close(r.done)
		select {
		case <-time.After(warmup):
			r.cpu, r.cpuErr = r.endpoint.get(r.ctx, r.endpoint.sibling("profile", url.Values{"seconds": {wholeSeconds(duration)}}), duration+replyTimeout)
		case <-r.ctx.Done():
			r.cpuErr = r.ctx.Err()
		}
	}()
}

// Cancel ends the recording, if it has not ended.
func (r *Recording) Cancel() {
	if r != nil {
		r.cancel()
	}
}

// Finish waits for the CPU profile. It returns the profiles that it got, and an error
// that says why any are missing.
func (r *Recording) Finish() (c Capture, err error) {
	elapsed := time.Since(r.began)
	<-r.done
	if c.CPU = r.cpu; r.heapErr == nil {
		var after *pprof.Profile
		if after, r.heapErr = r.heap(); r.heapErr == nil {
			c.Allocations, r.heapErr = allocatedBetween(r.before, after, elapsed)
		}
	}
	switch {
	case r.cpuErr != nil && r.heapErr != nil:
		err = fmt.Errorf("no profiles: %w", r.cpuErr)
	case r.cpuErr != nil:
		err = fmt.Errorf("no CPU profile: %w", r.cpuErr)
	case r.heapErr != nil:
		err = fmt.Errorf("no allocation profile: %w", r.heapErr)
	}
	return c, err
}

// allocatedBetween subtracts two heap profiles, and keeps only the allocation counts.
func allocatedBetween(before, after *pprof.Profile, elapsed time.Duration) (*pprof.Profile, error) {
	for _, p := range []*pprof.Profile{before, after} {
		objects, err1 := sampleIndex(p, "alloc_objects")
		space, err2 := sampleIndex(p, "alloc_space")
		if err := cmp.Or(err1, err2); err != nil {
			return nil, err
		}
		p.SampleType, p.DefaultSampleType = []*pprof.ValueType{p.SampleType[objects], p.SampleType[space]}, "alloc_space"
		// Profiling itself allocates megabytes, which would come first on a server that allocates little.
		p.FilterSamplesByName(nil, profiling, nil, nil)
		for _, sample := range p.Sample {
			sample.Value = []int64{sample.Value[objects], sample.Value[space]}
		}
	}
	before.Scale(-1)
	between, err := merge(after, before)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(between.Sample, func(s *pprof.Sample) bool { return s.Value[0] < 0 }) {
		return nil, errors.New("the allocation counts went down, so the server restarted or the URL leads to more than one server")
	}
	between.DurationNanos = elapsed.Nanoseconds()
	return between, nil
}

func merge(a, b *pprof.Profile) (*pprof.Profile, error) {
	if a == nil || b == nil {
		return cmp.Or(a, b), nil
	}
	merged, err := pprof.Merge([]*pprof.Profile{a, b})
	if err == nil {
		err = checkDecoded(merged)
	}
	if err != nil {
		return a, fmt.Errorf("two of the server's profiles cannot be merged: %w", err)
	}
	return merged, nil
}

// Add returns the sum of two captures.
func (c Capture) Add(later Capture) (Capture, error) {
	cpu, err1 := merge(c.CPU, later.CPU)
	allocations, err2 := merge(c.Allocations, later.Allocations)
	return Capture{cpu, allocations}, cmp.Or(err1, err2)
}

// Analyse analyses both profiles, and keeps the results small enough to save with each level of a run.
func (c Capture) Analyse() (cpu, allocations *result.Profile, err error) {
	cpu, err1 := summarise(c.CPU)
	allocations, err2 := summarise(c.Allocations)
	return cpu, allocations, cmp.Or(err1, err2)
}

func summarise(p *pprof.Profile) (*result.Profile, error) {
	if p == nil {
		return nil, nil
	}
	a, _, err := analyse(p, "", levelBoxes)
	if err != nil {
		return nil, err
	}
	keep := map[string]bool{}
	for _, rows := range [][]result.Function{a.Functions, a.ByCumulative()} {
		for _, row := range rows[:min(len(rows), levelFunctions)] {
			keep[row.Name] = true
		}
	}
	a.Functions = slices.Clone(slices.DeleteFunc(a.Functions, func(f result.Function) bool { return !keep[f.Name] }))
	return a, nil
}
