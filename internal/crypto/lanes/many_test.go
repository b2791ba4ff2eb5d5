package lanes

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
)

func TestRunAllAdvancesEveryState(t *testing.T) {
	p := NewPool(Kernel[counter]{Width: 3, Slice: testSlice, Advance: func(states []*counter, steps int) {
		if len(states) > 3 || steps < 1 || steps > testSlice {
			t.Errorf("%d states by %d steps", len(states), steps)
		}
		count(states, steps)
	}})
	for size := range 20 {
		for _, steps := range []int{0, 1, testSlice, testSlice + 1, 1000} {
			states := make([]counter, size)
			if err := p.RunAll(t.Context(), states, steps); err != nil || slices.ContainsFunc(states, func(c counter) bool { return c.steps != steps }) {
				t.Errorf("by %d steps: %v, %v", steps, states, err)
			}
		}
	}
	checkIdle(t, p)
}

func TestOneCallersStatesShareLanes(t *testing.T) {
	for _, steps := range []int{testSlice, forever} {
		r := newRig(t, 1, 4)
		ctx, cancel := context.WithCancel(t.Context())
		result := make(chan error, 1)
		r.callers.Go(func() { result <- r.RunAll(ctx, make([]counter, 9), steps) })
		c := r.next()
		for len(c.ids) < 4 {
			c = r.step(c)
		}
		cancel()
		close(c.resume)
		if err := <-result; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

func TestEachStopsAtAnError(t *testing.T) {
	var running atomic.Int64
	failure := errors.New("failed")
	err := Each(forever, 3, func(i int) error {
		defer running.Add(-1)
		if running.Add(1) > 3 {
			t.Error("too many at once")
		}
		if i == 100 {
			return failure
		}
		return nil
	})
	if !errors.Is(err, failure) || running.Load() != 0 {
		t.Errorf("got %v with %d still running", err, running.Load())
	}
}
