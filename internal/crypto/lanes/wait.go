package lanes

import (
	"context"
	"errors"
	"time"
)

// ErrOverloaded means that a hash was refused, because it would have waited too long.
var ErrOverloaded = errors.New("too much hashing is queued")

type maxWaitKey struct{}

// WithMaxWait returns a context under which [Pool.Begin] refuses a hash that is
// expected to take more than maxWait longer than it would alone.
func WithMaxWait(ctx context.Context, maxWait time.Duration) context.Context {
	return context.WithValue(ctx, maxWaitKey{}, maxWait)
}

// MaxWait returns what [WithMaxWait] set, or 0.
func MaxWait(ctx context.Context) time.Duration {
	maxWait, _ := ctx.Value(maxWaitKey{}).(time.Duration)
	return maxWait
}

// expectedWait is how much longer than alone a new task of c would take.
func (s *scheduler) expectedWait(c *class, steps int64, cores int, now time.Time) time.Duration {
	// While c's backlog is worked off, each other class takes its share, or all it needs.
	own, work := c.work(), 0.0
	for _, other := range s.classes {
		work += min(other.work(), own*s.stride(c)/s.stride(other))
	}
	// That knows nothing of the tasks still to come, or of waits for memory. The drain shows both.
	ahead := max(work/float64(max(cores, s.workers)), float64(c.backlog)*c.drain.perStep(now))
	// The task starts when a lane is free. The other lanes are then half done, on average.
	pace := &c.pool.pace
	return time.Duration(min(ahead+float64(steps)*(pace.perStep()/2-pace.fastest), float64(time.Hour)))
}

// work is how many nanoseconds one core needs for the backlog.
func (c *class) work() float64 { return float64(c.backlog) * c.pool.pace.perLaneStep() }

// horizon is how much of the past the measurements cover. Older figures fade.
const horizon = float64(500 * time.Millisecond)

// A pace is the measured speed of a pool's turns, in nanoseconds.
type pace struct {
	time, steps float64
	laneSteps   float64 // steps times lanes, counting the lanes that were free
	fastest     float64 // per step, in any turn: the nearest to a hash's time alone. It is 0 at first.
}

// nominalPace stands in until there are measurements, which outweigh it at once.
func nominalPace(slice, width int) pace {
	return pace{time: float64(sliceTime), steps: float64(slice), laneSteps: float64(slice * width)}
}

func (p *pace) add(elapsed time.Duration, steps, lanes int) {
	if steps == 0 {
		return
	}
	if perStep := float64(elapsed) / float64(steps); p.fastest == 0 || perStep < p.fastest {
		p.fastest = perStep
	}
	p.time += float64(elapsed)
	p.steps += float64(steps)
	p.laneSteps += float64(steps) * float64(lanes)
	if keep := horizon / p.time; keep < 1 {
		p.time, p.steps, p.laneSteps = horizon, p.steps*keep, p.laneSteps*keep
	}
}

func (p *pace) perStep() float64     { return p.time / p.steps }
func (p *pace) perLaneStep() float64 { return p.time / p.laneSteps }

// A drain measures how fast a class's backlog shrinks, at times when it has tasks
// that have not started. At other times more tasks would make it faster.
type drain struct {
	time, steps float64
	last        time.Time
}

const (
	minDrainTime = float64(100 * time.Millisecond)
	drainExpiry  = 2 * time.Second
)

func (d *drain) resume(now time.Time) {
	if now.Sub(d.last) > drainExpiry {
		*d = drain{}
	}
	d.last = now
}

func (d *drain) add(steps int, now time.Time) {
	d.time += float64(max(0, now.Sub(d.last)))
	d.steps += float64(steps)
	if now.After(d.last) {
		d.last = now
	}
	if keep := horizon / d.time; keep < 1 {
		d.time, d.steps = horizon, d.steps*keep
	}
}

// perStep is in nanoseconds, or 0 if too little has been measured lately.
func (d *drain) perStep(now time.Time) float64 {
	if d.time < minDrainTime || d.steps == 0 || now.Sub(d.last) > drainExpiry {
		return 0
	}
	return d.time / d.steps
}
