package main

import (
	"sync"
	"sync/atomic"

	"github.com/hotpath/hotpath/cbchmac"
)

// A client that falls this far behind is dropped, so that it does not delay the others.
const maxBacklog = 256 << 10

// A client is the gateway's end of a connection.
type client struct {
	*session
	closed atomic.Bool
	// finished is set by openReplies at the last frame or a forged one. Later frames are ignored.
	finished bool

	mu      sync.Mutex
	backlog *[]byte
	writing bool
}

func (c *client) close() {
	c.closed.Store(true)
	_ = c.conn.Close()
}

// queue adds sealed messages to the backlog, and starts a writer if none is running.
func (c *client) queue(jobs []cbchmac.Job) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.backlog == nil {
		c.backlog = backlogs.Get().(*[]byte)
	}
	if len(*c.backlog) > maxBacklog {
		c.close()
		return
	}
	for i := range jobs {
		*c.backlog = appendFrame(*c.backlog, jobs[i].Dst)
	}
	if !c.writing {
		c.writing = true
		go c.write()
	}
}

// write sends the whole backlog in one call, and ends when there is none.
func (c *client) write() {
	for {
		c.mu.Lock()
		sending := c.backlog
		c.backlog, c.writing = nil, sending != nil
		c.mu.Unlock()
		if sending == nil {
			return
		}
		if err := c.send(sending); err != nil {
			c.close()
		}
	}
}
