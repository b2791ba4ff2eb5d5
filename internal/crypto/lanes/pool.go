// Package lanes lets concurrent callers share the lanes of a core. It knows
// no algorithm: a job is a state and a number of steps to advance it by.
//
// There are no worker goroutines. One caller per core, the leader, runs a batch:
// its own job, and in its other lanes the jobs of later callers, who wait. When a
// leader's job ends, a waiting caller takes over its core.
package lanes

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// slicesPerTurn is how long a leader may keep the same jobs. Going back to the
// queue after every slice would make its lock the limit on a large machine.
const slicesPerTurn = 16

// A Kernel advances several states for little more than the price of one.
type Kernel[S any] struct {
	Width int // the most states in one call
	Slice int // the most steps in one call
	// Wide, if set, is a larger batch that Advance takes only whole, and
	// WideSlice is its Slice.
	Wide, WideSlice int
	// Advance runs on any caller's goroutine. It must not block or panic.
	Advance func(states []*S, steps int)
}

// A Pool shares one kernel among its callers. It is safe for concurrent use.
type Pool[S any] struct {
	kernel  Kernel[S]
	arrived atomic.Bool // a job has joined the queue and no leader has looked

	mu      sync.Mutex
	queue   queue[S]
	jobs    int // leading, in a lane or queued
	leaders int
}

// A job belongs to the leader that has it in a lane, and otherwise to whoever
// holds the pool's lock.
type job[S any] struct {
	state     S
	left      int
	cancelled <-chan struct{}
	// wake gets one message: true to lead, false when the job is over.
	wake chan bool
	place[S]
}

func (j *job[S]) over() bool {
	select {
	case <-j.cancelled:
		return true
	default:
		return j.left <= 0
	}
}

// NewPool returns an idle pool.
func NewPool[S any](kernel Kernel[S]) *Pool[S] { return &Pool[S]{kernel: kernel} }

// Run advances *state by steps. If ctx ends first, it returns ctx.Err() within
// a slice and leaves *state as it was. The work is done on a copy, which is
// wiped before Run returns.
func (p *Pool[S]) Run(ctx context.Context, state *S, steps int) error {
	j := &job[S]{state: *state, left: steps, cancelled: ctx.Done()}
	switch {
	case j.over():
	case p.kernel.Width == 1 || InSynctestBubble():
		states := []*S{&j.state}
		j.left = Solo(ctx, steps, p.kernel.Slice, func(n int) { p.kernel.Advance(states, n) })
	case p.enter(j) || p.sleep(j):
		p.lead(j)
	}
	var err error
	if j.left > 0 {
		err = ctx.Err()
	} else {
		*state = j.state
	}
	j.state = *new(S)
	return err
}

// enter reports whether j's caller has a core to lead. If not, j is queued.
func (p *Pool[S]) enter(j *job[S]) bool {
	cores := Cores()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobs++
	if p.leaders < cores {
		p.leaders++
		return true
	}
	j.wake = make(chan bool, 1)
	p.queue.push(j)
	p.arrived.Store(true)
	return false
}

// sleep waits until j is over, or reports true if its caller must lead.
func (p *Pool[S]) sleep(j *job[S]) bool {
	select {
	case lead := <-j.wake:
		return lead
	case <-j.cancelled:
	}
	p.mu.Lock()
	queued := p.queue.remove(j)
	if queued {
		p.jobs--
	}
	p.mu.Unlock()
	// A leader that has j sees the cancellation before it could queue j again.
	return !queued && <-j.wake
}

// lead runs a core until own is over.
func (p *Pool[S]) lead(own *job[S]) {
	hashing.Add(1)
	defer hashing.Add(-1)
	most := max(p.kernel.Width, p.kernel.Wide)
	batch, states := append(make([]*job[S], 0, most), own), make([]*S, 0, most)
	for {
		if batch = p.exchange(batch); batch == nil {
			return
		}
		states = states[:0]
		for _, j := range batch {
			states = append(states, &j.state)
		}
		p.turn(batch, states, crowded())
	}
}

// turn advances batch until there is a reason to go back to the queue.
func (p *Pool[S]) turn(batch []*job[S], states []*S, yield bool) {
	slice := p.kernel.Slice
	if len(batch) == p.kernel.Wide {
		slice = p.kernel.WideSlice
	}
	slices := 0
	defer func() { countSlices(slices, len(batch), p.kernel.Width) }()
	for range slicesPerTurn {
		steps := slice
		for _, j := range batch {
			if j.over() {
				return
			}
			steps = min(steps, j.left)
		}
		p.kernel.Advance(states, steps)
		slices++
		for _, j := range batch {
			j.left -= steps
		}
		if yield {
			runtime.Gosched()
		}
		hasRoom := len(batch) < p.kernel.Width && p.queue.size.Load() > 0
		if hasRoom || p.arrived.Load() && p.arrived.Swap(false) {
			return
		}
	}
}

// exchange gives back the jobs that a leader borrowed, and returns its next
// batch, which is nil once the leader's own job, batch[0], is over.
func (p *Pool[S]) exchange(batch []*job[S]) []*job[S] {
	cores := Cores()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, j := range batch[1:] {
		if j.over() {
			p.jobs--
			j.wake <- false
		} else {
			p.queue.push(j)
		}
	}
	leaving := batch[0].over()
	if leaving {
		p.jobs--
		p.leaders--
	}
	// An idle core is faster than a second lane.
	for p.leaders < cores && p.queue.size.Load() > 0 {
		p.leaders++
		p.queue.popCheapest().wake <- true
	}
	if leaving {
		return nil
	}
	share := min((p.jobs+p.leaders-1)/p.leaders, 1+int(p.queue.size.Load()))
	size := min(share, p.kernel.Width)
	if share >= p.kernel.Wide {
		size = max(size, p.kernel.Wide)
	}
	return p.queue.fill(batch[:1], size)
}
