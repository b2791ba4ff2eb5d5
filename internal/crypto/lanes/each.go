package lanes

import (
	"sync"
	"sync/atomic"
)

// Each calls do for every i below count, on up to most goroutines of which the
// caller's is one. It starts no call after one has failed, and returns that
// error once the others have ended.
func Each(count, most int, do func(i int) error) error {
	if count == 1 {
		return do(0)
	}
	var next atomic.Int64
	var failure atomic.Pointer[error]
	work := func() {
		for i := next.Add(1) - 1; i < int64(count) && failure.Load() == nil; i = next.Add(1) - 1 {
			if err := do(int(i)); err != nil {
				failure.CompareAndSwap(nil, new(err))
			}
		}
	}
	var others sync.WaitGroup
	for range min(count, most) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}
