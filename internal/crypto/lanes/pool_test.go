package lanes

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	testSlice = 10
	forever   = math.MaxInt
)

type counter struct{ id, steps int }

func count(states []*counter, steps int) {
	for _, s := range states {
		s.steps += steps
	}
}

// A rig is a pool whose kernel stops at every call until the test lets it go,
// so that tests count slices instead of timing them.
type rig struct {
	*Pool[counter]
	t       *testing.T
	calls   chan call
	callers sync.WaitGroup
}

type call struct {
	ids    []int
	resume chan struct{}
}

func newRig(t *testing.T, cores, width int) *rig {
	before := runtime.GOMAXPROCS(cores)
	r := &rig{t: t, calls: make(chan call)}
	ended := t.Context().Done()
	r.Pool = NewPool(Kernel[counter]{Width: width, Slice: testSlice, Advance: func(states []*counter, steps int) {
		c := call{resume: make(chan struct{})}
		for _, s := range states {
			c.ids = append(c.ids, s.id)
		}
		count(states, steps)
		select {
		case r.calls <- c:
			select {
			case <-c.resume:
			case <-ended:
			}
		case <-ended:
		}
	}})
	t.Cleanup(func() {
		r.callers.Wait()
		checkIdle(t, r.Pool)
		runtime.GOMAXPROCS(before)
	})
	return r
}

func checkIdle(t *testing.T, p *Pool[counter]) {
	t.Helper()
	if p.jobs != 0 || p.leaders != 0 || p.queue.size.Load() != 0 || p.queue.oldest != nil || p.queue.newest != nil {
		t.Errorf("left behind: %d jobs, %d leaders, %d queued", p.jobs, p.leaders, p.queue.size.Load())
	}
}

// start returns once the job is in the pool. Every leader must be held in a call.
func (r *rig) start(ctx context.Context, id, steps int) <-chan error {
	jobs := func() int {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.jobs
	}
	before, result := jobs(), make(chan error, 1)
	r.callers.Go(func() { result <- r.Run(ctx, &counter{id: id}, steps) })
	for jobs() == before {
		runtime.Gosched()
	}
	return result
}

func (r *rig) next() call {
	r.t.Helper()
	select {
	case c := <-r.calls:
		return c
	case <-time.After(time.Minute):
		r.t.Fatal("the pool is stuck")
		return call{}
	}
}

func (r *rig) step(c call) call {
	close(c.resume)
	return r.next()
}

func TestLoneCallRunsOnItsOwnGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	var sizes []int
	p := NewPool(Kernel[counter]{Width: 4, Slice: testSlice, Advance: func(states []*counter, steps int) {
		if runtime.NumGoroutine() > before {
			t.Error("the pool started a goroutine")
		}
		sizes = append(sizes, steps)
		count(states, steps)
	}})
	var c counter
	if err := p.Run(t.Context(), &c, 25); err != nil || c.steps != 25 || !slices.Equal(sizes, []int{10, 10, 5}) {
		t.Errorf("%d steps in slices of %v, %v", c.steps, sizes, err)
	}
	checkIdle(t, p)
}

func TestCallersShareLanesFromTheNextSlice(t *testing.T) {
	r := newRig(t, 1, 4)
	r.start(t.Context(), 0, forever)
	c := r.next()
	for id := 1; id < 6; id++ {
		r.start(t.Context(), id, forever)
	}
	if c = r.step(c); !slices.Equal(c.ids, []int{0, 1, 2, 3}) {
		t.Errorf("lanes hold %v", c.ids)
	}
}

func TestWideBatchIsTakenOnlyWhole(t *testing.T) {
	r := newRig(t, 1, 2)
	r.kernel.Wide, r.kernel.WideSlice = 5, 1
	r.start(t.Context(), 0, forever)
	c := r.next()
	for id, want := range []int{2, 2, 2, 5, 5} {
		r.start(t.Context(), 1+id, forever)
		if c = r.step(c); len(c.ids) != want {
			t.Errorf("with %d jobs the lanes hold %v", 2+id, c.ids)
		}
	}
}

func TestIdleCoreComesBeforeSecondLane(t *testing.T) {
	r := newRig(t, 2, 4)
	r.start(t.Context(), 0, forever)
	first := r.next()
	short := r.start(t.Context(), 1, testSlice)
	second := r.next()
	if !slices.Equal(second.ids, []int{1}) {
		t.Fatalf("the second core holds %v", second.ids)
	}
	r.start(t.Context(), 2, forever)
	if first = r.step(first); !slices.Equal(first.ids, []int{0, 2}) {
		t.Fatalf("the first core holds %v", first.ids)
	}
	close(second.resume)
	if err := <-short; err != nil {
		t.Fatal(err)
	}
	for range slicesPerTurn {
		first = r.step(first)
	}
	if other := r.next(); len(first.ids) != 1 || len(other.ids) != 1 {
		t.Errorf("with a core free again, the cores hold %v and %v", first.ids, other.ids)
	}
}

func TestCancellationStopsWithinASlice(t *testing.T) {
	for id, role := range []string{"leading", "in a lane", "queued"} {
		t.Run(role, func(t *testing.T) {
			r := newRig(t, 1, 2)
			ctx, cancel := context.WithCancel(t.Context())
			contexts := []context.Context{t.Context(), t.Context(), t.Context()}
			contexts[id] = ctx
			results := []<-chan error{r.start(contexts[0], 0, forever)}
			c := r.next()
			results = append(results, r.start(contexts[1], 1, forever), r.start(contexts[2], 2, forever))
			c = r.step(c)
			cancel()
			if role != "queued" { // a queued job leaves without the leader's help
				if c = r.step(c); slices.Contains(c.ids, id) || len(c.ids) != 2 {
					t.Errorf("after job %d was cancelled the lanes hold %v", id, c.ids)
				}
			}
			if err := <-results[id]; !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestCheapJobPassesDearOnes(t *testing.T) {
	const cheap = -1
	r := newRig(t, 1, 4)
	r.start(t.Context(), 0, forever)
	c := r.next()
	for id := 1; id < 100; id++ {
		r.start(t.Context(), id, forever)
	}
	// It waits one round-robin turn at worst, wherever in the cycle it comes.
	waitedAtAll := 0
	for range 2 * fairShare {
		result, waited := r.start(t.Context(), cheap, 3*testSlice), 0
		for ran := 0; ran < 3; {
			if c = r.step(c); slices.Contains(c.ids, cheap) {
				ran++
			} else if waited++; waited > slicesPerTurn {
				t.Fatalf("after %d slices the lanes hold %v", waited, c.ids)
			}
		}
		c = r.step(c)
		if err := <-result; err != nil {
			t.Fatal(err)
		}
		waitedAtAll += min(waited, 1)
	}
	if waitedAtAll > fairShare {
		t.Errorf("%d of %d cheap jobs waited", waitedAtAll, 2*fairShare)
	}
}

func TestDearJobIsNotStarved(t *testing.T) {
	const expensive = -1
	r := newRig(t, 1, 2)
	r.start(t.Context(), 0, forever)
	c := r.next()
	r.start(t.Context(), expensive, forever)
	r.start(t.Context(), 1, 1)
	turns := 0
	for id := 2; id < 102; id++ { // there is always a cheaper job waiting
		r.start(t.Context(), id, 1)
		if c = r.step(c); slices.Contains(c.ids, expensive) {
			turns++
		}
	}
	if turns < 5 || turns > 100/fairShare {
		t.Errorf("the expensive job had %d turns in 100", turns)
	}
}

func TestEveryJobGetsExactlyItsSteps(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 2, 5} {
		runtime.GOMAXPROCS(cores)
		var running atomic.Int64
		p := NewPool(Kernel[counter]{Width: 3, Slice: testSlice, Wide: 8, WideSlice: 4, Advance: func(states []*counter, steps int) {
			fits := len(states) <= 3 && steps <= testSlice || len(states) == 8 && steps <= 4
			if n := running.Add(1); int(n) > cores || !fits || steps < 1 {
				t.Errorf("%d calls at once; %d states by %d steps", n, len(states), steps)
			}
			count(states, steps)
			running.Add(-1)
		}})
		var callers sync.WaitGroup
		for id := range 40 {
			callers.Go(func() {
				random := rand.New(rand.NewPCG(uint64(cores), uint64(id)))
				for range 100 {
					ctx, cancel := context.WithCancel(t.Context())
					if random.IntN(3) == 0 {
						time.AfterFunc(time.Duration(random.IntN(200))*time.Microsecond, cancel)
					}
					got, want := counter{id: id}, counter{id, random.IntN(1 << random.IntN(11))}
					if err := p.Run(ctx, &got, want.steps); err != nil && ctx.Err() != nil {
						want.steps = 0
					}
					cancel()
					if got != want {
						t.Errorf("got %+v, want %+v", got, want)
					}
				}
			})
		}
		callers.Wait()
		checkIdle(t, p)
	}
}

func TestSoloStopsWithinASlice(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if left := Solo(ctx, 100, testSlice, func(int) { cancel() }); left != 100-testSlice {
		t.Errorf("%d steps left", left)
	}
}

func TestSpareProcIsKeptFromHashing(t *testing.T) {
	before := runtime.GOMAXPROCS(0)
	undo := AddSpareProc()
	procs, cores := runtime.GOMAXPROCS(0), Cores()
	undo()
	if procs != before+1 || cores != before || runtime.GOMAXPROCS(0) != before || Cores() != before {
		t.Errorf("from %d: GOMAXPROCS %d with %d cores, then %d with %d", before, procs, cores, runtime.GOMAXPROCS(0), Cores())
	}
}
