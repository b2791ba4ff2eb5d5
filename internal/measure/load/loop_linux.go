package load

import (
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/hotpath/hotpath/internal/measure/result"
)

const (
	// sendsPerTurn bounds how long a reply that has arrived waits to be timed.
	sendsPerTurn = 64
	// longestWait bounds how long a cancellation goes unseen.
	longestWait = 50 * time.Millisecond
)

// A poller moves the bytes of a loop's connections. It reports back through the
// loop's methods wrote, writeFailed, received and hungUp.
type poller interface {
	// add takes on a socket that is connecting.
	add(*connection) error
	// send starts to write the connection's unsent bytes.
	send(*connection)
	// remove lets go of a socket that is about to be closed.
	remove(*connection)
	// wait gathers events, and deliver reports them.
	wait(time.Duration) error
	deliver()
	close()
}

// A loop drives its share of a trial's connections on one thread.
type loop struct {
	*trial
	*tally
	poller      poller
	connections []connection
	// Every connection is in one of these, ordered by its time.
	idle, busy, paused queue
	// At a fixed rate, this loop sends requests next, next+stride and so on.
	next, stride int64
	begun        int
}

func newPoller(engine Engine, l *loop) (poller, error) {
	if engine == IOURing {
		return newRingPoller(l)
	}
	return newEpoller(l)
}

func checkPoller(engine Engine) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	p, err := newPoller(engine, new(loop))
	if err == nil {
		p.close()
	}
	return err
}

func (t *trial) runLoops(ctx context.Context, engine Engine) error {
	// A loop waits without telling the scheduler, whose watch over short system
	// calls would cost 6% of the CPU. So each loop keeps a P, and gets one of its own.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + len(t.tallies)))
	loops, ctx := errgroup.WithContext(ctx)
	for i := range t.tallies {
		share := result.Shard{Index: i, Count: len(t.tallies)}.Share(t.Connections)
		l := &loop{trial: t, tally: &t.tallies[i], connections: make([]connection, share), next: int64(i), stride: int64(len(t.tallies))}
		loops.Go(func() error { return l.run(ctx, engine) })
	}
	return loops.Wait()
}

func (l *loop) run(ctx context.Context, engine Engine) (err error) {
	// A ring belongs to its thread, and the CPU time of the thread is the loop's.
	// It is never unlocked, so that its timer slack ends with it.
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, 1, 0, 0, 0) // Otherwise planned sends are 50 µs late.
	if l.poller, err = newPoller(engine, l); err != nil {
		return err
	}
	defer l.poller.close()
	for i := range l.connections {
		c := &l.connections[i]
		c.index, c.fd = uint32(i), -1
		l.idle.push(c, 0)
	}
	defer l.disconnectAll()

	var atStart cpuSample
	var inWait time.Duration
	marks := []time.Duration{l.start, l.end}
	for {
		now := l.now()
		stopping := ctx.Err() != nil
		l.expire(now)
		wake := now
		if !stopping {
			wake = l.dispatch(now)
		}
		if len(marks) == 2 && now >= l.start {
			atStart, marks, inWait = threadCPU(now), marks[1:], 0
		} else if len(marks) == 1 && (now >= l.end || stopping) {
			l.usage, marks = threadCPU(now).since(atStart, 1), nil
			// The kernel takes a thread that Go has paused for one that is idle.
			l.usage.waiting = max(l.usage.waiting, 1-float64(inWait)/float64(max(now-atStart.at, 1))-l.usage.running)
		}
		if stopping || len(marks) == 0 && l.busy.first == nil && !l.hasMore(now) {
			return nil
		}
		if len(marks) > 0 {
			wake = min(wake, marks[0])
		}
		now = l.now()
		if err := l.poller.wait(max(wake-now, 0)); err != nil {
			return err
		} else if wake > now {
			inWait += l.now() - now
		}
		l.poller.deliver()
	}
}

func (l *loop) hasMore(now time.Duration) bool {
	if l.Rate == 0 {
		return now < l.end || l.begun < len(l.connections) // However short the level, each connection has a turn.
	}
	return l.planned(l.next) < l.end
}

// expire ends the pauses and the attempts whose time is up.
func (l *loop) expire(now time.Duration) {
	for c := l.paused.first; c != nil && now-c.since >= pause; c = l.paused.first {
		l.idle.push(c, now)
	}
	for c := l.busy.first; c != nil && now-c.since >= l.timeout; c = l.busy.first {
		doing := "waiting for the reply"
		if !c.established {
			doing = "connecting"
			l.route.silent(c.address)
		} else if len(c.unsent) > 0 {
			doing = "sending the request"
		}
		l.timedOut(l.trial, now, doing)
		l.disconnect(c)
		l.idle.push(c, now)
	}
	for l.Rate > 0 && l.hasMore(now) && now-l.planned(l.next) >= l.timeout {
		l.timedOut(l.trial, now, "waiting for a free connection")
		l.next += l.stride
	}
}

// dispatch begins the attempts that are due, and returns when there will next be something to do.
func (l *loop) dispatch(now time.Duration) (wake time.Duration) {
	wake = now + longestWait
	for sends := 0; l.idle.first != nil && l.hasMore(now); sends++ {
		c, planned := l.idle.first, now
		if l.Rate > 0 {
			planned = l.planned(l.next)
		}
		if planned > now || sends == sendsPerTurn {
			wake = min(wake, planned)
			break
		}
		if l.Rate > 0 {
			l.noteSend(l.trial, planned, c.since, now)
			l.next += l.stride
		}
		l.begin(c, planned, now)
		now = l.now()
	}
	if c := l.busy.first; c != nil {
		wake = min(wake, c.since+l.timeout)
	}
	if c := l.paused.first; c != nil {
		wake = min(wake, c.since+pause)
	}
	return wake
}

func (l *loop) begin(c *connection, planned, now time.Duration) {
	l.busy.push(c, planned)
	l.begun = min(l.begun+1, len(l.connections))
	c.reply.reset(l.template.Method == "HEAD")
	c.unsent = l.requests[l.nextRequest()]
	if c.fd >= 0 {
		l.poller.send(c)
		return
	}
	if c.wasOpen {
		l.noteReconnect(l.trial, now)
	}
	c.address, c.untried, c.dialError = l.route.first(), len(l.route.addresses), nil
	l.dial(c)
}

func (l *loop) dial(c *connection) {
	c.untried--
	err := c.connect(l.trial)
	if err == nil {
		err = l.poller.add(c)
	}
	if err != nil {
		l.refused(c, err)
		return
	}
	l.poller.send(c) // It waits for the handshake, if that is not done.
}

func (l *loop) refused(c *connection, err error) {
	l.disconnect(c)
	if c.dialError == nil {
		c.dialError = err
	}
	now := l.now()
	switch {
	case l.dialFailed(l.route.addresses[c.address], err):
		l.paused.push(c, now)
	case c.untried > 0:
		c.address = l.route.after(c.address)
		l.dial(c)
	case l.Rate > 0:
		l.broke(l.trial, connectFailure, now, 0, c.dialError)
		l.idle.push(c, now)
	default:
		l.broke(l.trial, connectFailure, now, 0, c.dialError)
		l.paused.push(c, now)
	}
}

func (l *loop) wrote(c *connection, n int) {
	if c.unsent = c.unsent[n:]; !c.established {
		c.established, c.wasOpen = true, true
		l.route.worked(c.address)
	}
}

func (l *loop) writeFailed(c *connection, err error) {
	if !c.established {
		l.refused(c, err)
	} else {
		// The server may have replied before it closed. The reading side will tell.
		c.writeError = err
	}
}

func (l *loop) received(c *connection, data []byte) {
	if c.queue != &l.busy {
		l.disconnect(c) // Nothing was asked.
		return
	}
	rest, err := c.reply.feed(data, l.Target)
	switch {
	case err != nil:
		l.fail(c, protocolFailure, err)
	case c.reply.state == complete:
		l.finish(c, len(rest) == 0)
	}
}

// hungUp handles the end of a connection's input: an error, or nil for an orderly close.
func (l *loop) hungUp(c *connection, err error) {
	switch {
	case c.queue != &l.busy:
		if c.queue == &l.paused && c.replies > 0 {
			l.habit.closedIdle(c.replies)
		}
		l.disconnect(c)
	case err == nil && c.reply.state == inBodyUntilClose:
		l.finish(c, false)
	case err != nil && !c.established:
		l.refused(c, err)
	case c.writeError != nil:
		l.fail(c, writeFailure, c.writeError)
	case err != nil:
		l.fail(c, readFailure, err)
	default:
		l.fail(c, readFailure, errClosedEarly)
	}
}

func (l *loop) finish(c *connection, reusable bool) {
	now := l.now()
	l.replied(l.trial, c.since, now, c.reply.status, &c.reply.body)
	c.replies++
	if !reusable || c.reply.closes() || l.template.Close || len(c.unsent) > 0 || l.habit.isSpent(c.replies) {
		l.disconnect(c)
	} else if l.habit.shouldWatch(c.replies) {
		l.paused.push(c, now)
		return
	}
	l.idle.push(c, now)
}

func (l *loop) fail(c *connection, k kind, err error) {
	now, replies := l.now(), c.replies
	if c.reply.started() {
		replies = 0
	}
	l.broke(l.trial, k, now, replies, err)
	l.disconnect(c)
	l.idle.push(c, now)
}

func (l *loop) disconnect(c *connection) {
	if c.fd < 0 {
		return
	}
	if l.closesByReset() {
		_ = unix.SetsockoptLinger(c.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}) // Only ports are at stake.
	}
	l.poller.remove(c)
	_ = unix.Close(c.fd)
	c.fd, c.established, c.receiving, c.replies, c.writeError = -1, false, false, 0, nil
	c.generation++
}

func (l *loop) disconnectAll() {
	for i := range l.connections {
		if l.connections[i].queue == &l.busy {
			l.unfinished++
		}
		l.disconnect(&l.connections[i])
	}
}
