package load

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A client is a goroutine with one connection. It uses [http.ClientConn], which
// unlike a Transport neither retries a request nor opens connections of its own.
type client struct {
	*trial
	mu    *sync.Mutex // guards tally
	tally *tally
	// tickets counts the requests of a fixed rate that clients have taken.
	tickets   *atomic.Int64
	transport *http.Transport

	conn    *http.ClientConn
	socket  *socket
	replies int64
	wasOpen bool
	body    body
}

type clientKey struct{}

func (t *trial) runClients(ctx context.Context) {
	transport := t.newTransport()
	var clients sync.WaitGroup
	var tickets atomic.Int64
	locks := make([]sync.Mutex, len(t.tallies))
	for i := range t.Connections {
		c := &client{trial: t, mu: &locks[i%len(locks)], tally: &t.tallies[i%len(locks)], tickets: &tickets, transport: transport}
		clients.Go(func() { c.run(context.WithValue(ctx, clientKey{}, c)) })
	}
	sleep(ctx, t.start-t.now())
	atStart := processCPU(t.now())
	sleep(ctx, t.end-t.now())
	used := processCPU(t.now()).since(atStart, runtime.GOMAXPROCS(0))
	clients.Wait()
	t.tallies[0].usage = used
}

func (t *trial) newTransport() *http.Transport {
	transport := &http.Transport{
		DisableCompression: true, MaxResponseHeaderBytes: maxHeaderBytes, Protocols: new(http.Protocols),
		TLSClientConfig: &tls.Config{InsecureSkipVerify: t.spec.Insecure}, //nolint:gosec // The user asks for it.
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return ctx.Value(clientKey{}).(*client).dial(ctx)
		},
	}
	if t.template.Host != "" {
		address := *t.template.URL
		address.Host = t.template.Host
		transport.TLSClientConfig.ServerName = address.Hostname()
	}
	transport.Protocols.SetHTTP1(!t.spec.HTTP2)
	transport.Protocols.SetHTTP2(true)
	transport.Protocols.SetUnencryptedHTTP2(t.spec.HTTP2)
	return transport
}

// sleep reports whether it ran its course.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

func (c *client) record(change func(*tally)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(c.tally)
}

func (c *client) run(ctx context.Context) {
	defer c.disconnect()
	for free := time.Duration(0); ctx.Err() == nil; free = c.now() {
		planned := c.now()
		if c.Rate > 0 {
			planned = c.planned(c.tickets.Add(1) - 1)
		}
		firstTurn := c.Rate == 0 && free == 0 // However short the level, each connection has one.
		if planned >= c.end && !firstTurn || !sleep(ctx, planned-c.now()) {
			return
		}
		if now := c.now(); now-planned >= c.timeout {
			c.record(func(y *tally) { y.timedOut(c.trial, now, "waiting for a free connection") })
			continue
		} else if c.Rate > 0 {
			c.record(func(y *tally) { y.noteSend(c.trial, planned, free, now) })
		}
		c.attempt(ctx, planned)
	}
}

func (c *client) attempt(run context.Context, planned time.Duration) {
	ctx, cancel := context.WithDeadline(run, c.epoch.Add(planned+c.timeout))
	defer cancel()
	index, doing := c.nextRequest(), "connecting"
	var response *http.Response
	err := c.connect(ctx)
	if err == nil {
		doing = "waiting for the reply"
		response, err = c.exchange(ctx, index)
	}
	now := c.now()
	c.record(func(y *tally) {
		switch {
		case err == nil:
			y.replied(c.trial, planned, now, response.StatusCode, &c.body)
		case run.Err() != nil:
			y.unfinished++
		case now-planned >= c.timeout:
			y.timedOut(c.trial, now, doing)
		case c.conn == nil:
			y.broke(c.trial, connectFailure, now, 0, err)
		default:
			k, replies, err := c.classify(err)
			y.broke(c.trial, k, now, replies, err)
		}
	})
	c.replies++
	switch {
	case c.conn == nil && c.Rate == 0 && now-planned < c.timeout:
		sleep(run, pause)
	case err != nil || response.Close || response.StatusCode < 200 || c.template.Close || c.habit.isSpent(c.replies):
		c.disconnect()
	case c.habit.shouldWatch(c.replies) && sleep(run, pause) && c.conn.Err() != nil:
		c.habit.closedIdle(c.replies)
	}
}

func (c *client) connect(ctx context.Context) (err error) {
	// Err is not enough: net/http may be about to close it, or HTTP/2 may have been told to go away.
	if c.conn != nil && c.conn.Available() > 0 {
		return nil
	}
	c.disconnect()
	if c.wasOpen {
		c.record(func(y *tally) { y.noteReconnect(c.trial, c.now()) })
	}
	address := c.template.URL
	c.conn, err = c.transport.NewClientConn(ctx, address.Scheme, net.JoinHostPort(address.Hostname(), address.Port()))
	c.wasOpen, c.replies = c.wasOpen || err == nil, 0
	return err
}

func (c *client) disconnect() {
	if c.conn != nil {
		_ = c.conn.Close()
		c.conn = nil
	}
}

var bodyBuffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// exchange sends a request and reads its whole reply.
func (c *client) exchange(ctx context.Context, index int) (*http.Response, error) {
	c.socket.expectReply()
	response, err := c.conn.RoundTrip(c.request(ctx, index))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	if response.StatusCode < 100 || response.StatusCode >= len(c.goodStatus) {
		return nil, errNotHTTP
	}
	c.body.reset()
	if response.StatusCode == http.StatusSwitchingProtocols {
		return response, nil
	}
	buffer := bodyBuffers.Get().(*[16 << 10]byte)
	defer bodyBuffers.Put(buffer)
	for {
		n, err := response.Body.Read(buffer[:])
		if c.body.take(buffer[:n], response.StatusCode, c.Target); err == io.EOF {
			return response, nil
		} else if err != nil {
			return nil, err
		}
	}
}

var errMalformed = errors.New("the reply is malformed")

// classify finds the kind of a failed exchange from what the socket saw, as net/http's errors are mostly private.
func (c *client) classify(err error) (k kind, replies int64, _ error) {
	seen := c.socket.state()
	if !seen.started {
		replies = c.replies
	}
	switch {
	case seen.notHTTP:
		return protocolFailure, 0, errNotHTTP
	case seen.writeError != nil:
		return writeFailure, replies, cause(seen.writeError)
	case seen.readError == io.EOF: //nolint:errorlint // Read returns it bare.
		return readFailure, replies, errClosedEarly
	case seen.readError != nil:
		return readFailure, replies, cause(seen.readError)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF): // TLS ends with an alert, not with the socket.
		return readFailure, c.replies, errClosedEarly
	case strings.Contains(err.Error(), "stream error") && strings.Contains(err.Error(), "received from peer"):
		return readFailure, 0, errors.New("the server reset the stream")
	case c.private: // net/http quotes what it read.
		return protocolFailure, 0, errMalformed
	}
	return protocolFailure, 0, errors.New(strings.ToValidUTF8(err.Error()[:min(len(err.Error()), excerptBytes)], ""))
}

// cause strips an error of the addresses, which differ from one connection to the next.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return cmp.Or(errors.Unwrap(inner), inner)
	}
	return err
}
