// Package arena holds the memory of password hashes under a budget. It lends
// out scrypt's tables and keeps them for reuse, and it counts what other hashes
// take from the Go heap.
package arena

import (
	"container/list"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

// IdleTime is how long an unused table is kept.
const IdleTime = 10 * time.Second

// DefaultBudget has room on each core for four of werkzeug's 32 MiB tables.
func DefaultBudget() int64 { return max(512<<20, int64(lanes.Cores())*(128<<20)) }

// An Arena serves requests in the order they came. One that is larger than the
// whole budget runs alone. It is safe for concurrent use.
type Arena struct {
	idleTime time.Duration

	mu      sync.Mutex
	budget  int64 // 0 for DefaultBudget, which follows GOMAXPROCS
	used    int64 // by tables on loan and by reservations
	onHeap  int64 // by the reservations that have started
	garbage int64 // left on the Go heap since the arena last had it collected
	onLoan  int
	idle    []*Table // wiped, oldest first
	expiry  *time.Timer
	waiting list.List // of *request
}

type request struct {
	size      int64
	mostLoans int    // 0 for a reservation
	table     *Table // set if there is one to reuse
	granted   chan struct{}
}

// New returns an empty arena. A budget of 0 is [DefaultBudget].
func New(budget int64) *Arena { return &Arena{budget: budget, idleTime: IdleTime} }

// SetBudget changes the budget and returns the one before.
func (a *Arena) SetBudget(budget int64) (previous int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	previous, a.budget = a.limit(), budget
	a.serve()
	return previous
}

func (a *Arena) limit() int64 {
	if a.budget == 0 {
		return DefaultBudget()
	}
	return a.budget
}

// Reserve waits until size bytes are free, for work that allocates them itself.
// It is not for use in a synctest bubble.
func (a *Arena) Reserve(ctx context.Context, size int64) (release func(), err error) {
	if size == 0 {
		return func() {}, nil
	}
	if err := a.await(ctx, &request{size: size}); err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.onHeap += size
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.used -= size
		a.onHeap -= size
		a.garbage += size
		a.serve()
	}, nil
}

// await returns nil if r was granted, even if ctx ended at the same time.
func (a *Arena) await(ctx context.Context, r *request) error {
	r.granted = make(chan struct{})
	a.mu.Lock()
	place := a.waiting.PushBack(r)
	a.serve()
	a.mu.Unlock()
	select {
	case <-r.granted:
		return nil
	case <-ctx.Done():
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	select {
	case <-r.granted:
		return nil
	default:
		a.waiting.Remove(place)
		a.serve()
		return ctx.Err()
	}
}

func (a *Arena) next() *request {
	if first := a.waiting.Front(); first != nil {
		return first.Value.(*request)
	}
	return nil
}

// grant lets the first request go ahead.
func (a *Arena) grant() { close(a.waiting.Remove(a.waiting.Front()).(*request).granted) }

// serve grants what now fits, and frees what no longer does.
func (a *Arena) serve() {
	limit := a.limit()
	for r := a.next(); r != nil; r = a.next() {
		if a.used > 0 && r.size > limit-a.used || r.mostLoans > 0 && a.onLoan >= r.mostLoans {
			break
		}
		a.used += r.size
		if r.mostLoans > 0 {
			a.onLoan++
			r.table = a.reuse(r)
		}
		a.shrink(limit)
		a.grant()
	}
	a.shrink(limit)
}

// reuse takes the newest idle table that fits r, so that surplus ones expire.
func (a *Arena) reuse(r *request) *Table {
	for i, t := range slices.Backward(a.idle) {
		if t.size() == r.size {
			a.idle = slices.Delete(a.idle, i, i+1)
			return t
		}
	}
	// Without this, small tables of ever new sizes would pile up.
	if len(a.idle) >= 2*r.mostLoans {
		a.freeOldest()
	}
	return nil
}

// shrink gives up garbage and idle tables until all is within limit.
func (a *Arena) shrink(limit int64) {
	for {
		held := a.used
		for _, t := range a.idle {
			held += t.size()
		}
		switch {
		case a.garbage <= limit-held:
			return
		// The collector may have reused the garbage unasked. That is much quicker
		// than to give memory back and fault it in again.
		case held <= limit && residentHeap()-a.onHeap <= limit-held:
			return
		case a.garbage > 0:
			collectGarbage()
			a.garbage = 0
		case len(a.idle) > 0:
			a.freeOldest()
		default:
			return
		}
	}
}

func (a *Arena) freeOldest() {
	a.garbage += a.idle[0].free()
	a.idle = slices.Delete(a.idle, 0, 1)
}

// expire frees the tables that have been idle too long, and times the next.
func (a *Arena) expire() {
	for len(a.idle) > 0 && time.Since(a.idle[0].idleSince) >= a.idleTime {
		a.freeOldest()
	}
	if len(a.idle) > 0 && a.expiry == nil {
		a.expiry = time.AfterFunc(a.idleTime-time.Since(a.idle[0].idleSince), func() {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.expiry = nil
			a.expire()
		})
	}
}
