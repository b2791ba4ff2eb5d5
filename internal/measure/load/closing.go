package load

import (
	"sync"
	"sync/atomic"
)

// maxWatches bounds the time lost on a server that really drops requests.
const maxWatches = 3

// A closingHabit tells a server that drops requests from one that closes a
// connection after some number of replies without saying so. Either way, a
// request on a used connection gets no byte back. Retrying it, as net/http does,
// would hide real drops. So after such a loss, one connection waits at that
// number of replies. If the server then closes it unprovoked, the losses at that
// number were never requests to it, and connections are renewed there from then on.
type closingHabit struct {
	watchAfter, closesAfter atomic.Int64

	mu      sync.Mutex
	watches int
	losses  map[int64]*[kinds]int64 // counted failures, by the replies before them
}

// lost notes a request that got no byte back after the given number of replies.
func (h *closingHabit) lost(replies int64, k kind, counted bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watches < maxWatches && h.closesAfter.Load() == 0 {
		h.watchAfter.CompareAndSwap(0, replies)
		if h.losses[replies] == nil && len(h.losses) < 64 {
			h.losses[replies] = new([kinds]int64)
		}
	}
	if losses := h.losses[replies]; losses != nil && counted {
		losses[k]++
	}
}

// shouldWatch reports whether a connection that has had this many replies
// should pause, and call closedIdle if the server closes it meanwhile.
func (h *closingHabit) shouldWatch(replies int64) bool {
	if h.watchAfter.Load() != replies {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.watchAfter.CompareAndSwap(replies, 0) || h.watches == maxWatches {
		return false
	}
	h.watches++
	return true
}

func (h *closingHabit) closedIdle(replies int64) { h.closesAfter.CompareAndSwap(0, replies) }

func (h *closingHabit) isSpent(replies int64) bool { return h.closesAfter.Load() == replies }

// excused returns the counted failures that the habit explains, once the workers have ended.
func (h *closingHabit) excused() (losses [kinds]int64) {
	if found := h.losses[h.closesAfter.Load()]; found != nil {
		losses = *found
	}
	return losses
}
