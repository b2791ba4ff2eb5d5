package load

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/hotpath/hotpath/internal/measure/result"
)

// An Engine is a way to make requests. All give the same results.
type Engine string

// The engines. IOURing and Epoll are one event loop, for plain HTTP/1.1 on Linux.
const (
	Auto    Engine = "auto"
	IOURing Engine = "io_uring"
	Epoll   Engine = "epoll"
	NetHTTP Engine = "net/http"
)

// Limits on a level.
const (
	MaxConnections = 1_000_000
	MaxRate        = 10_000_000
	MaxDuration    = 24 * time.Hour
)

// Options are what all levels of a run share.
type Options struct {
	Warmup, Duration, Timeout time.Duration
	Engine                    Engine
	// Threads is the most event loops. At 0 there is one a core, or one for two cores towards loopback.
	Threads int
	Shard   result.Shard
	// Progress, if set, is called several times a second while a level runs.
	Progress func(Progress)
}

// Progress is the state of a running level.
type Progress struct {
	Elapsed      time.Duration // with the warm-up
	Good, Failed int64
}

// resolve checks the options, and replaces their defaults with what suits target.
func (o *Options) resolve(target *Target) error {
	switch {
	case o.Duration < 10*time.Millisecond || o.Duration > MaxDuration:
		return errors.New("the duration must be from 10ms to 24h")
	case o.Warmup < 0 || o.Warmup > MaxDuration:
		return errors.New("the warm-up must be from 0 to 24h")
	case o.Timeout < time.Millisecond || o.Timeout > result.MaxLatency:
		return errors.New("the timeout must be from 1ms to 1h")
	}
	cores := runtime.GOMAXPROCS(0)
	if o.Threads == 0 && target.route.isLoopback() {
		o.Threads = max(cores/2, 1)
	} else if o.Threads == 0 || o.Threads > cores {
		o.Threads = cores
	}
	plain := target.template.URL.Scheme == "http" && !target.spec.HTTP2
	switch o.Engine {
	case Auto, "":
		o.Engine = NetHTTP
		for _, engine := range []Engine{IOURing, Epoll} {
			if plain && checkPoller(engine) == nil {
				o.Engine = engine
				return nil
			}
		}
	case IOURing, Epoll:
		if !plain {
			return fmt.Errorf("the %s engine speaks only plain HTTP/1.1", o.Engine)
		} else if err := checkPoller(o.Engine); err != nil {
			return fmt.Errorf("the %s engine cannot run here: %w", o.Engine, err)
		}
		return nil
	case NetHTTP:
	default:
		return fmt.Errorf("unknown engine %q; use auto, io_uring, epoll or net/http", o.Engine)
	}
	o.Threads = cores
	return nil
}

// errNothingMeasured is the result of a level that was interrupted before any attempt was counted.
var errNothingMeasured = errors.New("interrupted")

// measure runs one level. A level that the client cannot make is returned as
// skipped, and one that ctx interrupts with what it had measured.
func (t *Target) measure(ctx context.Context, load result.Load, o Options) (result.Level, error) {
	threads := min(o.Threads, load.Connections)
	if why := t.shortage(load.Connections, threads); why != "" {
		return result.Level{Load: load, Skipped: why}, nil
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	trial := &trial{
		Target: t, Load: load, shard: o.Shard, abort: abort, tallies: make([]tally, threads),
		epoch: time.Now(), start: o.Warmup, end: o.Warmup + o.Duration, timeout: o.Timeout,
		habit: closingHabit{losses: map[int64]*[kinds]int64{}},
	}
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
	if lack, ok := errors.AsType[exhaustion](context.Cause(ctx)); ok {
		return result.Level{Load: load, Skipped: lack.Error()}, nil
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
