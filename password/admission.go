package password

import (
	"context"
	"crypto/fips140"
	"errors"

	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

// admit runs work, which computes one hash by m, unless too much hashing is pending.
// The algorithms do their own waiting for memory and for a core.
func (h *Hasher) admit(ctx context.Context, m method, work func(context.Context) error) error {
	t := m.algorithm.traits()
	// Without this check, the standard library would panic.
	if fips140.Enforced() && !t.fipsApproved {
		return unsupported("%s is not allowed in FIPS 140-only mode", m)
	}
	if h.config.Stdlib || t.instant {
		return work(ctx)
	}
	for {
		pending := h.pending.Load()
		if pending >= int64(h.config.MaxPending) {
			return ErrBusy
		}
		if h.pending.CompareAndSwap(pending, pending+1) {
			break
		}
	}
	defer h.pending.Add(-1)
	if h.config.MaxWait > 0 {
		ctx = lanes.WithMaxWait(ctx, h.config.MaxWait)
	}
	err := work(ctx)
	if errors.Is(err, lanes.ErrOverloaded) {
		return ErrBusy
	}
	return err
}
