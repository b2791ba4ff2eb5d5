package password

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/hotpath/hotpath/internal/crypto/arena"
	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

// An admission bounds the number of pending hashes and the memory they use.
type admission struct {
	pending    atomic.Int64
	maxPending int64
	memory     *arena.Arena
	// cores limits the algorithms that do not use lanes to one hash per core.
	// Running more would not finish them sooner, and a hash can be cancelled
	// only while it waits.
	cores *semaphore.Weighted
}

func newAdmission(maxPending int, budget int64) *admission {
	return &admission{maxPending: int64(maxPending), memory: arena.New(budget), cores: semaphore.NewWeighted(int64(lanes.Cores()))}
}

// enter waits until a hash by m may start. An algorithm that uses lanes is only
// counted here, because it does its own waiting.
func (a *admission) enter(ctx context.Context, m method) (release func(), err error) {
	for {
		pending := a.pending.Load()
		if pending >= a.maxPending {
			return nil, ErrBusy
		}
		if a.pending.CompareAndSwap(pending, pending+1) {
			break
		}
	}
	leave := func() { a.pending.Add(-1) }
	if m.algorithm.traits().usesLanes || lanes.InSynctestBubble() {
		return leave, nil
	}
	if err := a.cores.Acquire(ctx, 1); err != nil {
		leave()
		return nil, err
	}
	free, err := a.memory.Reserve(ctx, m.algorithm.memory())
	if err != nil {
		a.cores.Release(1)
		leave()
		return nil, err
	}
	return func() {
		free()
		a.cores.Release(1)
		leave()
	}, nil
}
