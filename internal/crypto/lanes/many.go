package lanes

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// Lanes is how many jobs the pool can advance at once, on all cores.
func (p *Pool[S]) Lanes() int { return Cores() * max(p.kernel.Width, p.kernel.Wide) }

// RunAll is [Pool.Run] for several states of one caller, which share lanes as
// if they had a caller each. After an error some may have been advanced.
func (p *Pool[S]) RunAll(ctx context.Context, states []S, steps int) error {
	if len(states) == 1 || steps < 1 || steps > p.kernel.Slice {
		return Each(len(states), p.Lanes(), func(i int) error { return p.Run(ctx, &states[i], steps) })
	}
	// One slice would be over before another core had woken.
	batch := make([]*S, p.kernel.Width)
	for chunk := range slices.Chunk(states, len(batch)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i := range chunk {
			batch[i] = &chunk[i]
		}
		p.kernel.Advance(batch[:len(chunk)], steps)
	}
	return nil
}

// Each calls do for every i below count, on up to most goroutines of which the
// caller's is one. It starts no call after one has failed, and returns that
// error once the others have ended.
func Each(count, most int, do func(i int) error) error {
	if count == 1 {
		return do(0)
	}
	var next atomic.Int64
	var failure atomic.Pointer[error]
	work := func() {
		for i := next.Add(1) - 1; i < int64(count) && failure.Load() == nil; i = next.Add(1) - 1 {
			if err := do(int(i)); err != nil {
				failure.CompareAndSwap(nil, new(err))
			}
		}
	}
	var others sync.WaitGroup
	for range min(count, most) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}
