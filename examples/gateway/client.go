package main

import (
	"net"
	"sync"
	"time"

	"github.com/hotpath/hotpath/cbc"
)

const (
	// A client that falls this far behind, or takes this long over one write, is
	// dropped, so that it does not delay the others.
	maxBacklog   = 256 << 10
	writeTimeout = 10 * time.Second
)

// A client is the gateway's end of a connection.
type client struct {
	*session
	conn    net.Conn
	mode    *cbc.Encrypter
	wake    chan struct{}
	dropped bool

	mu      sync.Mutex
	backlog []byte
	failed  bool
}

// queue adds a frame and its tag to the backlog, which write sends.
func (c *client) queue(frame []byte) {
	number := c.nextNumber()
	tag := c.mac.Sum(number[:], frame)

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failed || len(c.backlog) > maxBacklog {
		c.dropped = true
		close(c.wake)
		_ = c.conn.Close()
		return
	}
	c.backlog = append(append(c.backlog, frame...), tag[:]...)
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// write sends the whole backlog in one call, so a client that is behind needs
// fewer system calls.
func (c *client) write() {
	var sending []byte
	for range c.wake {
		c.mu.Lock()
		sending, c.backlog = c.backlog, sending[:0]
		c.mu.Unlock()
		_ = c.conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // If it fails, so will Write.
		if _, err := c.conn.Write(sending); err != nil {
			break
		}
	}
	_ = c.conn.Close()
	c.mu.Lock()
	c.failed = true
	c.mu.Unlock()
}
