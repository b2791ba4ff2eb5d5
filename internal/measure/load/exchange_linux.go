package load

import (
	"errors"
	"io"
	"net/http"
	"time"

	"golang.org/x/sys/unix"
)

// This file connects a loop's poller to its worker. It turns the poller's events
// into the worker's, and does the steps that the worker returns.

func (l *loop) startAttempt(s *slot, planned, now time.Duration) {
	l.begin(&s.connection, planned, now)
	l.busy.push(s)
	s.reply.reset(s.request.head.Method == http.MethodHead)
	s.unsent = s.request.wire
	if s.stage == established {
		l.poller.send(s)
	} else {
		l.dial(s)
	}
}

func (l *loop) do(s *slot, next step) {
	if next.closesSocket() {
		l.disconnect(s)
	}
	if next == redial {
		l.dial(s)
		return
	}
	s.unsent = nil
	if next.rests() {
		l.resting.push(s)
	} else {
		l.idle.push(s)
	}
}

func (l *loop) dial(s *slot) {
	err := s.connect(l.trial)
	if err == nil {
		err = l.poller.add(s)
	}
	if err != nil {
		l.do(s, l.connectFailed(&s.connection, l.now(), err))
		return
	}
	l.poller.send(s) // The send waits for the handshake.
}

func (l *loop) disconnect(s *slot) {
	if s.fd < 0 {
		return
	}
	if l.closesByReset() {
		_ = unix.SetsockoptLinger(s.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}) // A failure only keeps a port busy for longer.
	}
	l.poller.remove(s)
	_ = unix.Close(s.fd)
	s.fd, s.writeError = -1, nil
	s.generation++
	s.closed()
}

func (l *loop) wrote(s *slot, n int) {
	if s.unsent = s.unsent[n:]; s.stage != established {
		s.accepted(l.route)
		s.opened()
	}
}

func (l *loop) writeFailed(s *slot, err error) {
	if s.stage != established {
		l.do(s, l.connectFailed(&s.connection, l.now(), err))
	} else {
		// The server may have replied before it closed, so the reading side ends the attempt.
		s.writeError = err
	}
}

func (l *loop) received(s *slot, data []byte) {
	if s.request == nil {
		l.disconnect(s) // These bytes answer no request.
		return
	}
	rest, err := s.reply.feed(data, l.Target)
	switch {
	case err != nil:
		l.do(s, l.broke(&s.connection, l.now(), breakdown{protocolError: err}))
	case s.reply.state == complete:
		l.finishReply(s, len(rest) == 0 && len(s.unsent) == 0 && !s.reply.closes())
	}
}

// readFailed handles the end of a socket's input. The error is io.EOF for an orderly close.
func (l *loop) readFailed(s *slot, err error) {
	switch orderly := errors.Is(err, io.EOF); {
	case s.request == nil:
		l.closedWhileIdle(&s.connection)
		l.disconnect(s)
	case orderly && s.reply.state == inBodyUntilClose:
		l.finishReply(s, false)
	case !orderly && s.stage != established:
		l.do(s, l.connectFailed(&s.connection, l.now(), err))
	default:
		l.do(s, l.broke(&s.connection, l.now(), breakdown{writeError: s.writeError, readError: err, replyStarted: s.reply.started()}))
	}
}

func (l *loop) finishReply(s *slot, reusable bool) {
	l.do(s, l.replied(&s.connection, l.now(), s.reply.status, &s.reply.body, reusable))
}
