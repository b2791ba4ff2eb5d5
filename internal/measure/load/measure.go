package load

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/hotpath/hotpath/internal/measure/result"
)

// Progress is the state of a running level.
type Progress struct {
	Elapsed      time.Duration // including the warm-up
	Good, Failed int64
}

// errNothingMeasured is the result of a level that was interrupted before any attempt was counted.
var errNothingMeasured = errors.New("interrupted")

// measure runs one level. If the client lacks the resources for it, the level is
// returned as skipped. If ctx ends, the level holds what was measured until then.
func (t *Target) measure(ctx context.Context, load result.Load, o Options) (result.Level, error) {
	if why := t.shortage(load.Connections, min(o.Threads, load.Connections)); why != "" {
		return result.Level{Load: load, Skipped: why}, nil
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	trial := t.newTrial(load, o, abort)
	done := make(chan error, 1)
	go func() {
		if o.Engine != NetHTTP {
			done <- trial.runLoops(ctx, o.Engine)
			return
		}
		trial.runClients(ctx)
		done <- nil
	}()
	if err := trial.await(done, o.Progress); err != nil {
		return result.Level{}, err
	}
	if shortage, ok := errors.AsType[shortageError](context.Cause(ctx)); ok {
		return result.Level{Load: load, Skipped: shortage.Error()}, nil
	}
	if ctx.Err() == nil {
		return trial.level(math.MaxInt64), nil
	}
	if stopped := trial.now(); stopped > trial.start {
		if level := trial.level(stopped); level.Attempts > 0 {
			return level, nil
		}
	}
	return result.Level{}, errNothingMeasured
}

func (t *trial) await(done <-chan error, report func(Progress)) error {
	clock := time.NewTicker(250 * time.Millisecond)
	defer clock.Stop()
	for {
		if report != nil {
			progress := Progress{Elapsed: t.now()}
			for i := range t.tallies {
				progress.Good += t.tallies[i].good.Load()
				progress.Failed += t.tallies[i].failed.Load()
			}
			report(progress)
		}
		select {
		case err := <-done:
			return err
		case <-clock.C:
		}
	}
}
