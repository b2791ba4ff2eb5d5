package load

import (
	"context"
	"errors"
	"net"
	"sync"
	"syscall"
)

// A socket is a client's TCP connection, which remembers how it failed.
type socket struct {
	net.Conn
	trial      *trial
	plainHTTP1 bool

	mu   sync.Mutex
	seen socketState
}

type socketState struct {
	readError, writeError error
	started, notHTTP      bool // of the reply in hand
}

func (c *client) dial(ctx context.Context) (net.Conn, error) {
	var firstError error
	index := c.route.first()
	for range c.route.addresses {
		address := c.route.addresses[index]
		dialer := net.Dialer{KeepAlive: -1}
		if from, ok := c.dialFrom(address); ok {
			dialer.LocalAddr = &net.TCPAddr{IP: from.AsSlice()}
			dialer.Control = func(_, _ string, raw syscall.RawConn) error {
				return raw.Control(func(fd uintptr) { _ = sharePorts(fd) }) // Binding works without it.
			}
		}
		conn, err := dialer.DialContext(ctx, "tcp", address.String())
		if err == nil {
			c.route.worked(index)
			c.socket = &socket{Conn: conn, trial: c.trial, plainHTTP1: c.template.URL.Scheme == "http" && !c.spec.HTTP2}
			return c.socket, nil
		}
		if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
			c.route.silent(index)
			return nil, err
		}
		if firstError == nil {
			firstError = cause(err)
		}
		if c.dialFailed(address, err) {
			break
		}
		index = c.route.after(index)
	}
	return nil, firstError
}

func (s *socket) expectReply() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen.started = false
}

func (s *socket) state() socketState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen
}

func (s *socket) Read(buffer []byte) (int, error) {
	n, err := s.Conn.Read(buffer)
	s.mu.Lock()
	defer s.mu.Unlock()
	// net/http would wait for the end of a line that may never come.
	if n > 0 && !s.seen.started && s.plainHTTP1 && !mayBeHTTP(buffer[:n]) {
		s.seen.notHTTP = true
		return 0, errNotHTTP
	}
	s.seen.started = s.seen.started || n > 0
	if err != nil && !errors.Is(err, net.ErrClosed) {
		s.seen.readError = err
	}
	return n, err
}

func (s *socket) Write(data []byte) (int, error) {
	n, err := s.Conn.Write(data)
	if err != nil && !errors.Is(err, net.ErrClosed) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.seen.writeError = err
	}
	return n, err
}

func (s *socket) Close() error {
	if tcp, ok := s.Conn.(*net.TCPConn); ok && s.trial.closesByReset() {
		_ = tcp.SetLinger(0) // Only ports are at stake.
	}
	return s.Conn.Close()
}
