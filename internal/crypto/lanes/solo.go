package lanes

import (
	"context"
	"runtime"
)

// Solo is for work that gains nothing from lanes. It calls advance on the
// caller's goroutine, at most slice steps at a time, and stops early if ctx
// ends. It returns the number of steps left undone.
func Solo(ctx context.Context, steps, slice int, advance func(steps int)) (left int) {
	hashing.Add(1)
	defer hashing.Add(-1)
	enough := int64(Cores())
	for steps > 0 && ctx.Err() == nil {
		n := min(steps, slice)
		advance(n)
		steps -= n
		if steps > 0 && hashing.Load() >= enough {
			runtime.Gosched()
		}
	}
	return steps
}
