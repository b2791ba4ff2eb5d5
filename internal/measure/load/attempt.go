package load

import (
	"errors"
	"io"
	"time"
)

// restTime is how long a connection waits in the backOff and probe steps.
const restTime = 50 * time.Millisecond

var errClosedEarly = errors.New("the server closed the connection before the reply was complete")

// A worker decides how each attempt proceeds and counts its outcome, for every
// engine. An engine only moves bytes and keeps time. It calls begin, reports what
// happened with connectFailed, replied, broke or timedOut, and then does the step
// that the method returns. One goroutine at a time may use a worker.
type worker struct {
	*trial
	tally *tally
}

// A step is what an engine must do next with a connection.
type step uint8

const (
	// reuse keeps the socket for the next attempt.
	reuse step = iota
	// probe keeps the socket and rests, to see whether the server closes it. See keepAliveLimit.
	probe
	// discard closes the socket.
	discard
	// backOff closes the socket and rests, so that a dead server is not called in a tight loop.
	backOff
	// redial closes the socket and connects to the next address. Only this step continues the attempt.
	redial
)

func (s step) closesSocket() bool { return s >= discard }

func (s step) rests() bool { return s == probe || s == backOff }

// A socketStage says how far a connection's socket has come.
type socketStage uint8

const (
	unconnected socketStage = iota // There is no socket, or the server has not accepted it yet.
	handshaking                    // The server has accepted it, and TLS may still fail.
	established
)

// A connection is one of the connections that a level asks for, as every engine
// sees it. It makes one attempt at a time, and opens a new socket when it needs one.
type connection struct {
	source  requestSource
	request *request // nil between attempts
	// since is the planned time of the current attempt. Between attempts, it is
	// when the connection became free or began to rest.
	since   time.Duration
	replies int64 // on the current socket

	address       int // an index into the route's addresses
	addressesLeft int
	connectError  error // from the first address that the attempt tried

	stage            socketStage
	wasOpen, probing bool
}

// isOverdue reports whether the deadline of an attempt has passed.
func (t *trial) isOverdue(planned, now time.Duration) bool { return now-planned >= t.timeout }

// missed counts a request of a fixed rate whose deadline passed before any connection was free.
func (w *worker) missed(now time.Duration) {
	w.tally.recordTimeout(w.trial, now, "waiting for a free connection")
}

// begin starts an attempt. The engine then sends c.request, after connecting to
// c.address if the socket is not established.
func (w *worker) begin(c *connection, planned, now time.Duration) {
	if w.Rate > 0 {
		w.tally.recordSend(w.trial, planned, c.since, now)
	}
	c.request, c.since = c.source.next(), planned
	if c.stage == established {
		return
	}
	if c.wasOpen {
		w.tally.recordReconnect(w.trial, now)
	}
	c.address, c.addressesLeft, c.connectError = w.route.first(), len(w.route.addresses)-1, nil
}

// accepted notes that the TCP handshake succeeded. No other address is tried after that.
func (c *connection) accepted(r *route) {
	r.worked(c.address)
	c.stage, c.addressesLeft, c.connectError = handshaking, 0, nil
}

// opened notes that the socket can carry requests.
func (c *connection) opened() { c.stage, c.wasOpen = established, true }

// closed notes that the engine has closed the socket.
func (c *connection) closed() { c.stage, c.replies, c.probing = unconnected, 0, false }

// rested notes that the connection is free again after a step that rests.
func (c *connection) rested(now time.Duration) { c.since, c.probing = now, false }

// endAttempt frees the connection, and lets the garbage collector have the request.
func (c *connection) endAttempt(now time.Duration, next step) step {
	c.request, c.since, c.probing = nil, now, next == probe
	return next
}

// connectFailed handles an error in connecting to c.address, or in the TLS handshake.
func (w *worker) connectFailed(c *connection, now time.Duration, err error) step {
	if w.abortOnShortage(w.route.addresses[c.address], err) {
		return c.endAttempt(now, backOff)
	}
	if c.connectError == nil {
		c.connectError = err
	}
	if c.addressesLeft > 0 {
		c.address, c.addressesLeft = w.route.after(c.address), c.addressesLeft-1
		return redial
	}
	w.tally.recordError(w.trial, connectFailure, span{c.since, now}, c.connectError)
	if w.Rate > 0 { // The rate already limits how often the server is called.
		return c.endAttempt(now, discard)
	}
	return c.endAttempt(now, backOff)
}

// replied ends an attempt that got a complete reply. The socket is reusable if
// the whole request was sent, and the reply neither closes it nor has bytes after its end.
func (w *worker) replied(c *connection, now time.Duration, status int, body *bodyCheck, reusable bool) step {
	if w.isOverdue(c.since, now) {
		w.tally.recordTimeout(w.trial, now, awaitingReply)
	} else {
		w.tally.recordReply(w.trial, c.since, now, status, body)
	}
	c.replies++
	switch {
	case !reusable || c.request.head.Close || w.keepAlive.isReached(c.replies):
		return c.endAttempt(now, discard)
	case w.keepAlive.shouldProbe(c.replies):
		return c.endAttempt(now, probe)
	}
	return c.endAttempt(now, reuse)
}

// A breakdown is what an engine saw of an exchange that ended without a complete
// reply. At least one error is set. A readError of io.EOF is an orderly close.
type breakdown struct {
	protocolError, writeError, readError error
	replyStarted                         bool
}

func (b *breakdown) classify() (failureKind, error) {
	switch {
	case b.protocolError != nil:
		return protocolFailure, b.protocolError
	case b.writeError != nil:
		return writeFailure, b.writeError
	case errors.Is(b.readError, io.EOF):
		return readFailure, errClosedEarly
	}
	return readFailure, b.readError
}

// broke ends an attempt whose socket failed, or whose reply was malformed. The request is never sent again.
func (w *worker) broke(c *connection, now time.Duration, b breakdown) step {
	kind, err := b.classify()
	w.tally.recordError(w.trial, kind, span{c.since, now}, err)
	if kind != protocolFailure && !b.replyStarted && c.replies > 0 {
		w.keepAlive.recordLoss(c.replies, kind, now >= w.start)
	}
	return c.endAttempt(now, discard)
}

const awaitingReply = "waiting for the reply"

// timedOut ends an attempt that is overdue. Sending says that part of the request is known to be unsent.
func (w *worker) timedOut(c *connection, now time.Duration, sending bool) step {
	doing := awaitingReply
	if c.stage != established {
		doing = "connecting"
	} else if sending {
		doing = "sending the request"
	}
	if c.stage == unconnected {
		w.route.timedOut(c.address)
	}
	w.tally.recordTimeout(w.trial, now, doing)
	return c.endAttempt(now, discard)
}

// interrupted ends an attempt that was in flight when the run was stopped. It has no outcome.
func (w *worker) interrupted(c *connection, now time.Duration) step {
	w.tally.recordUnfinished(w.trial, span{c.since, now})
	return c.endAttempt(now, discard)
}

// closedWhileIdle notes that the server closed a socket between attempts, which is not a failure.
func (w *worker) closedWhileIdle(c *connection) {
	if c.probing {
		w.keepAlive.confirm(c.replies)
	}
}
