package load

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"syscall"
)

var (
	errMalformed   = errors.New("the reply is malformed")
	errStreamReset = errors.New("the server reset the stream")
)

// A socket is a client's TCP connection. It remembers how it failed, because
// net/http does not export most of its errors.
type socket struct {
	net.Conn
	trial *trial

	mu   sync.Mutex
	seen breakdown
}

// dial connects to the address that the attempt has reached.
func (c *client) dial(ctx context.Context) (net.Conn, error) {
	address := c.route.addresses[c.address]
	dialer := net.Dialer{KeepAlive: -1}
	if from, ok := c.dialFrom(address); ok {
		dialer.LocalAddr = &net.TCPAddr{IP: from.AsSlice()}
		dialer.Control = func(_, _ string, raw syscall.RawConn) error {
			return raw.Control(func(fd uintptr) { _ = sharePorts(fd) }) // Binding works without it.
		}
	}
	conn, err := dialer.DialContext(ctx, "tcp", address.String())
	if err != nil {
		return nil, withoutAddresses(err)
	}
	c.accepted(c.route)
	c.socket = &socket{Conn: conn, trial: c.trial}
	return c.socket, nil
}

func (s *socket) expectReply() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen.replyStarted = false
}

// explain says what went wrong in an exchange for which net/http returned err.
func (s *socket) explain(err error) breakdown {
	s.mu.Lock()
	b := s.seen
	s.mu.Unlock()
	switch text := err.Error(); {
	case b.protocolError != nil || b.writeError != nil || b.readError != nil:
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		// TLS ends with an alert while the socket is still open. The alert's bytes are not a reply.
		b.readError, b.replyStarted = io.EOF, false
	case strings.Contains(text, "stream error") && strings.Contains(text, "received from peer"):
		b.readError, b.replyStarted = errStreamReset, true
	case s.trial.private: // net/http quotes what it read.
		b.protocolError = errMalformed
	default:
		b.protocolError = errors.New(strings.ToValidUTF8(text[:min(len(text), excerptBytes)], ""))
	}
	return b
}

func (s *socket) Read(buffer []byte) (int, error) {
	n, err := s.Conn.Read(buffer)
	s.mu.Lock()
	defer s.mu.Unlock()
	// net/http would wait for the end of a line that may never come.
	if n > 0 && !s.seen.replyStarted && s.trial.isPlainHTTP1() && !mayBeHTTP(buffer[:n]) {
		s.seen.protocolError = errNotHTTP
		return 0, errNotHTTP
	}
	s.seen.replyStarted = s.seen.replyStarted || n > 0
	if err != nil && !errors.Is(err, net.ErrClosed) {
		s.seen.readError = withoutAddresses(err)
	}
	return n, err
}

func (s *socket) Write(data []byte) (int, error) {
	n, err := s.Conn.Write(data)
	if err != nil && !errors.Is(err, net.ErrClosed) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.seen.writeError = withoutAddresses(err)
	}
	return n, err
}

func (s *socket) Close() error {
	if tcp, ok := s.Conn.(*net.TCPConn); ok && s.trial.closesByReset() {
		_ = tcp.SetLinger(0) // A failure only keeps a port busy for longer.
	}
	return s.Conn.Close()
}

// withoutAddresses returns the cause of a network error, which is the same for every connection.
func withoutAddresses(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return cmp.Or(errors.Unwrap(inner), inner)
	}
	return err
}
