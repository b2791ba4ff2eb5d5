package lanes

import (
	"errors"
	"sync/atomic"
	"testing"
)

func TestEachStopsAtAnError(t *testing.T) {
	var running atomic.Int64
	failure := errors.New("failed")
	err := Each(forever, 3, func(i int) error {
		defer running.Add(-1)
		if running.Add(1) > 3 {
			t.Error("too many at once")
		}
		if i == 100 {
			return failure
		}
		return nil
	})
	if !errors.Is(err, failure) || running.Load() != 0 {
		t.Errorf("got %v with %d still running", err, running.Load())
	}
}
