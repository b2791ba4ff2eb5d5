package arena

import (
	"runtime/debug"

	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

// DefaultBudget has room on each core for four of werkzeug's 32 MiB tables. The
// runtime does not count tables towards its memory limit, so they get at most half of it.
func DefaultBudget() int64 {
	return max(1, min(max(512<<20, int64(lanes.Cores())*(128<<20)), debug.SetMemoryLimit(-1)/2))
}

// Default has the default budget. All who set no budget share it, so that together they stay within it.
var Default = New(0)

// A Setting is the arena of a public package: [Default], until it is given a budget of its own.
type Setting struct{ own Arena }

// Arena returns the arena to borrow from.
func (s *Setting) Arena() *Arena {
	if s.own.budget.Load() == 0 {
		return Default
	}
	return &s.own
}

// SetBudget changes the budget and returns the one before. A budget of 0 or less is the default.
func (s *Setting) SetBudget(budget int64) (previous int64) {
	before := s.Arena()
	previous = before.limit()
	s.own.budget.Store(max(budget, 0))
	before.mu.Lock()
	defer before.mu.Unlock()
	before.serve()
	for before != s.Arena() && len(before.idle) > 0 {
		before.freeOldest()
	}
	return previous
}
