package arena

import (
	"context"
	"fmt"
	"time"

	"github.com/hotpath/hotpath/internal/crypto/lanes"
	"github.com/hotpath/hotpath/internal/crypto/romix"
)

// A Table is memory on loan. It may hold what the borrower before left in it.
type Table struct {
	Blocks []romix.Block

	arena     *Arena // nil if the table is not shared
	unmap     func() // nil if it is on the Go heap
	dirty     int    // blocks at the start that may not be zero
	idleSince time.Time
}

func (t *Table) size() int64 { return int64(len(t.Blocks)) * romix.BlockSize }

// free returns how much garbage it leaves on the Go heap.
func (t *Table) free() int64 {
	size := t.size()
	if t.Blocks = nil; t.unmap == nil {
		return size
	}
	t.unmap()
	return 0
}

// Borrow waits until a table of so many blocks fits the budget and fewer than
// most are on loan. The caller must Return it.
func (a *Arena) Borrow(ctx context.Context, blocks, most int) (*Table, error) {
	r := &request{size: int64(blocks) * romix.BlockSize, mostLoans: most}
	// A bubble's channels and timers must not be touched from outside it.
	if lanes.InSynctestBubble() {
		a = nil
	} else if err := a.await(ctx, r); err != nil || r.table != nil {
		return r.table, err
	}
	t, err := allocate(blocks)
	if err != nil {
		if a != nil {
			a.endLoan(r.size, nil)
		}
		return nil, fmt.Errorf("scrypt: no room for a table of %d bytes: %w", r.size, err)
	}
	t.arena = a
	return t, nil
}

// Return ends the loan of a table whose first dirty blocks were written to. The
// table is wiped, unless a borrower is waiting to write over it: that one wipes
// it, or passes it on in turn.
func (t *Table) Return(dirty int) {
	t.dirty = max(t.dirty, dirty)
	if t.arena != nil && t.arena.passOn(t) {
		return
	}
	romix.Wipe(t.Blocks[:t.dirty])
	t.dirty = 0
	if t.arena == nil {
		t.free()
	} else {
		t.arena.endLoan(t.size(), t)
	}
}

func (a *Arena) passOn(t *Table) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	r := a.next()
	if r == nil || r.size != t.size() || a.onLoan > r.mostLoans || a.used > max(a.limit(), r.size) {
		return false
	}
	r.table = t
	a.grant()
	a.serve()
	return true
}

// endLoan keeps t, if it is not nil, for the next borrower.
func (a *Arena) endLoan(size int64, t *Table) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.used -= size
	a.onLoan--
	if t != nil {
		t.idleSince = time.Now()
		a.idle = append(a.idle, t)
	}
	a.serve()
	a.expire()
}
