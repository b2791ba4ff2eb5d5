package load

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A client is the net/http engine's goroutine for one connection. It uses [http.ClientConn],
// which, unlike a Transport, neither retries a request nor opens connections of its own.
type client struct {
	*trial
	connection
	worker *sharedWorker
	// tickets counts the requests of a fixed rate that clients have taken.
	tickets   *atomic.Int64
	transport *http.Transport

	conn   *http.ClientConn
	socket *socket
	body   bodyCheck
}

// A sharedWorker is a worker that several clients use, one at a time.
type sharedWorker struct {
	mu     sync.Mutex
	worker worker
}

func (s *sharedWorker) use(f func(*worker)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f(&s.worker)
}

type clientKey struct{}

func (t *trial) runClients(ctx context.Context) {
	transport := t.newTransport()
	var clients sync.WaitGroup
	var tickets atomic.Int64
	workers := make([]sharedWorker, len(t.tallies))
	for i := range workers {
		workers[i].worker = worker{t, &t.tallies[i]}
	}
	for i := range t.Connections {
		c := &client{trial: t, connection: connection{source: t.newSource()}, worker: &workers[i%len(workers)], tickets: &tickets, transport: transport}
		clients.Go(func() { c.run(context.WithValue(ctx, clientKey{}, c)) })
	}
	sleep(ctx, t.start-t.now())
	atStart := processCPU(t.now())
	sleep(ctx, t.end-t.now())
	used := processCPU(t.now()).since(atStart, runtime.GOMAXPROCS(0))
	clients.Wait()
	t.tallies[0].cpu = used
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

// sleep waits for d, and returns false if ctx has ended.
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

func (c *client) run(ctx context.Context) {
	defer c.disconnect()
	for first := true; ctx.Err() == nil; first = false {
		planned := c.now()
		if c.Rate > 0 {
			planned = c.planned(c.tickets.Add(1) - 1)
		}
		mustRun := c.Rate == 0 && first // However short the level is, each connection makes one attempt.
		if planned >= c.end && !mustRun || !sleep(ctx, planned-c.now()) {
			return
		}
		if now := c.now(); c.isOverdue(planned, now) {
			c.worker.use(func(w *worker) { w.missed(now) })
		} else {
			c.do(ctx, c.attempt(ctx, planned, now))
		}
		c.rested(c.now())
	}
}

func (c *client) do(ctx context.Context, next step) {
	if next.closesSocket() {
		c.disconnect()
	}
	if next.rests() && sleep(ctx, restTime) && c.conn != nil && c.conn.Err() != nil {
		c.worker.use(func(w *worker) { w.closedWhileIdle(&c.connection) })
	}
}

// attempt runs one attempt to its end, so it never returns redial.
func (c *client) attempt(run context.Context, planned, began time.Duration) (next step) {
	ctx, cancel := context.WithDeadline(run, c.epoch.Add(planned+c.timeout))
	defer cancel()
	// Err is not enough: net/http may be about to close the socket, or an HTTP/2 server may have sent GOAWAY.
	if c.conn != nil && c.conn.Available() == 0 {
		c.disconnect()
	}
	c.worker.use(func(w *worker) { w.begin(&c.connection, planned, began) })
	for next = redial; next == redial; {
		response, err := c.exchange(ctx)
		now := c.now()
		c.worker.use(func(w *worker) {
			switch {
			case err == nil:
				next = w.replied(&c.connection, now, response.StatusCode, &c.body, !response.Close && response.StatusCode >= 200)
			case run.Err() != nil:
				next = w.interrupted(&c.connection, now)
			case w.isOverdue(planned, now):
				next = w.timedOut(&c.connection, now, false)
			case c.stage != established:
				next = w.connectFailed(&c.connection, now, err)
			default:
				next = w.broke(&c.connection, now, c.socket.explain(err))
			}
		})
	}
	return next
}

func (c *client) connect(ctx context.Context) (err error) {
	address := c.template.URL
	if c.conn, err = c.transport.NewClientConn(ctx, address.Scheme, net.JoinHostPort(address.Hostname(), address.Port())); err == nil {
		c.opened()
	}
	return err
}

func (c *client) disconnect() {
	if c.conn != nil {
		_ = c.conn.Close()
		c.conn = nil
	}
	c.closed()
}

var bodyBuffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// exchange connects if necessary, sends the attempt's request and reads the whole reply.
func (c *client) exchange(ctx context.Context) (*http.Response, error) {
	if c.conn == nil {
		if err := c.connect(ctx); err != nil {
			return nil, err
		}
	}
	c.socket.expectReply()
	response, err := c.conn.RoundTrip(c.request.forNetHTTP(ctx))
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
