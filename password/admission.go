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
	// cores is for bcrypt and argon2. They cannot be stopped, so they wait here,
	// where they can: more at once than cores would end no sooner.
	cores *semaphore.Weighted
}

func newAdmission(maxPending int, budget int64) *admission {
	return &admission{maxPending: int64(maxPending), memory: arena.New(budget), cores: semaphore.NewWeighted(int64(lanes.Cores()))}
}

// enter returns when a hash by m may start. PBKDF2 goes straight on to wait for
// a lane, where cheap hashes pass dear ones, and scrypt to wait for a table.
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
	if m.algorithm == algorithmPBKDF2 || m.algorithm == algorithmScrypt || lanes.InSynctestBubble() {
		return leave, nil
	}
	if err := a.cores.Acquire(ctx, 1); err != nil {
		leave()
		return nil, err
	}
	free, err := a.memory.Reserve(ctx, m.memory())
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
