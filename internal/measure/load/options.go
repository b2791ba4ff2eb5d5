package load

import (
	"errors"
	"fmt"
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

// Options are the settings that all levels of a run share.
type Options struct {
	Warmup, Duration, Timeout time.Duration
	Engine                    Engine
	// Threads is the maximum number of event loops. The default is one per core, or
	// half as many if the server is on loopback.
	Threads int
	Shard   result.Shard
	// Progress, if set, is called several times per second while a level runs.
	Progress func(Progress)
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
	plain := target.isPlainHTTP1()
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
			return fmt.Errorf("the %s engine supports only plain HTTP/1.1", o.Engine)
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
