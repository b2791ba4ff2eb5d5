package password

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/hotpath/hotpath/internal/lanes"
)

// An admission bounds the number of pending hashes and the memory they use.
// PBKDF2 needs no memory, and goes straight on to wait for a lane, where cheap
// hashes pass dear ones.
type admission struct {
	pending    atomic.Int64
	maxPending int64
	memory     *semaphore.Weighted
	budget     int64
}

func newAdmission(maxPending int, budget int64) *admission {
	return &admission{maxPending: int64(maxPending), memory: semaphore.NewWeighted(budget), budget: budget}
}

// enter waits until memory bytes, at most the budget, are free.
func (a *admission) enter(ctx context.Context, memory int64) (release func(), err error) {
	for {
		pending := a.pending.Load()
		if pending >= a.maxPending {
			return nil, ErrBusy
		}
		if a.pending.CompareAndSwap(pending, pending+1) {
			break
		}
	}
	if memory == 0 {
		return func() { a.pending.Add(-1) }, nil
	}
	// More hashes at once than cores would use more memory and end no sooner.
	memory = max(memory, a.budget/int64(lanes.Cores()))
	if err := a.memory.Acquire(ctx, memory); err != nil {
		a.pending.Add(-1)
		return nil, err
	}
	return func() {
		a.memory.Release(memory)
		a.pending.Add(-1)
	}, nil
}
