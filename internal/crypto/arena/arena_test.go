package arena

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotpath/hotpath/internal/crypto/romix"
	"github.com/hotpath/hotpath/internal/testenv"
)

const (
	unit   = 64 // blocks
	plenty = 100
)

func units(n int) int64 { return int64(n) * unit * romix.BlockSize }

func (a *Arena) locked(read func() int) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return read()
}

func (a *Arena) waiters() int    { return a.locked(a.waiting.Len) }
func (a *Arena) idleTables() int { return a.locked(func() int { return len(a.idle) }) }

func borrow(t *testing.T, a *Arena, size int) *Table {
	t.Helper()
	table, err := a.Borrow(t.Context(), size*unit, plenty)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// queue returns once the request is waiting. The channel gets nil if it gives up.
func queue(ctx context.Context, t *testing.T, a *Arena, size, most int) <-chan *Table {
	t.Helper()
	before, result := a.waiters(), make(chan *Table, 1)
	go func() {
		table, _ := a.Borrow(ctx, size*unit, most)
		result <- table
	}()
	for a.waiters() == before {
		if runtime.Gosched(); len(result) > 0 {
			t.Fatalf("a request for %d units did not wait", size)
		}
	}
	return result
}

func isWiped(t *Table) bool { return slices.Equal(t.Blocks, make([]romix.Block, len(t.Blocks))) }

func TestRequestsWaitInOrder(t *testing.T) {
	a := New(units(4))
	held := borrow(t, a, 3)
	ctx, hangUp := context.WithCancel(t.Context())
	large, small := queue(ctx, t, a, 2, plenty), queue(t.Context(), t, a, 1, plenty)
	if hangUp(); <-large != nil {
		t.Error("the budget was overrun")
	}
	(<-small).Return(0)
	limited := queue(t.Context(), t, a, 1, 1)
	held.Return(0)
	(<-limited).Return(0)
}

func TestOversizedRequestRunsAloneAndIsNotKept(t *testing.T) {
	a := New(units(4))
	held := borrow(t, a, 1)
	oversized := queue(t.Context(), t, a, 5, plenty)
	held.Return(0)
	table := <-oversized
	next := queue(t.Context(), t, a, 1, plenty)
	table.Return(0)
	if <-next; a.idleTables() != 0 {
		t.Errorf("%d tables are kept", a.idleTables())
	}
}

func TestLastBorrowerWipesWhatAnyWrote(t *testing.T) {
	a := New(units(1))
	first := borrow(t, a, 1)
	first.Blocks[unit-1][15] = 1
	waiting := queue(t.Context(), t, a, 1, plenty)
	first.Return(unit)
	(<-waiting).Return(1)
	if again := borrow(t, a, 1); again != first || !isWiped(again) {
		t.Errorf("reused: %v; wiped: %v", again == first, isWiped(again))
	}
}

func TestIdleTablesAreFreed(t *testing.T) {
	a := New(units(1000))
	for size := 1; size < 20; size++ {
		table, _ := a.Borrow(t.Context(), size, 2)
		table.Return(0)
	}
	if a.idleTables() > 4 {
		t.Errorf("%d tables are kept for two borrowers", a.idleTables())
	}
	if previous := a.SetBudget(1); previous != units(1000) || a.idleTables() != 0 {
		t.Errorf("the budget was %d, and %d tables outlast its cut", previous, a.idleTables())
	}

	a = &Arena{idleTime: 5 * time.Millisecond}
	for size := 1; size < 4; size++ {
		borrow(t, a, size).Return(0)
		time.Sleep(time.Millisecond)
	}
	testenv.Eventually(t, "the idle tables are freed", func() bool { return a.idleTables() == 0 })
}

func TestGarbageIsCollectedOnlyToMakeRoom(t *testing.T) {
	// This test's own heap is far above the first size, and far below the second.
	for size, collections := range map[int64][]uint32{1000: {0, 0, 0, 1, 0}, 1 << 40: {0, 0, 0, 0, 0}} {
		a := New(3 * size)
		var before, after runtime.MemStats
		for i, want := range collections {
			runtime.ReadMemStats(&before)
			release, err := a.Reserve(t.Context(), size)
			if err != nil {
				t.Fatal(err)
			}
			release()
			if runtime.ReadMemStats(&after); after.NumForcedGC-before.NumForcedGC != want {
				t.Errorf("reservation %d of %d bytes: want %d collections", i, size, want)
			}
		}
	}
}

func TestBudgetHoldsUnderContention(t *testing.T) {
	const budget, most = 12, 5
	a := New(units(budget))
	var used, loans atomic.Int64
	var callers sync.WaitGroup
	for caller := range 24 {
		callers.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(caller)))
			for range 50 {
				size := 1 + random.IntN(4)
				ctx, cancel := context.WithTimeout(t.Context(), time.Microsecond<<random.IntN(20))
				table, err := a.Borrow(ctx, size*unit, most)
				if cancel(); errors.Is(err, context.DeadlineExceeded) {
					continue
				}
				if inUse, onLoan := used.Add(int64(size)), loans.Add(1); inUse > budget || onLoan > most || len(table.Blocks) != size*unit {
					t.Errorf("%d units in %d tables", inUse, onLoan)
				}
				last := random.IntN(len(table.Blocks))
				table.Blocks[last][0] = 1
				runtime.Gosched()
				used.Add(-int64(size))
				loans.Add(-1)
				table.Return(last + 1)
			}
		})
	}
	callers.Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	held := int64(0)
	for _, table := range a.idle {
		if held += table.size(); !isWiped(table) {
			t.Error("an idle table is not wiped")
		}
	}
	if a.used != 0 || a.onLoan != 0 || a.waiting.Len() != 0 || held > units(budget) {
		t.Errorf("left behind: %d bytes used, %d idle, %d loans, %d waiting", a.used, held, a.onLoan, a.waiting.Len())
	}
}
