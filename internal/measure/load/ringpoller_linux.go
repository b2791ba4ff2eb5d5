package load

import (
	"cmp"
	"time"

	"golang.org/x/sys/unix"
)

// A request this small fits an empty socket buffer, so only its failure need be reported.
const smallRequest = 2 << 10

// A ringPoller sends a turn's requests and collects its replies in one system
// call. Each socket has one receive that lasts as long as it does.
type ringPoller struct {
	*loop
	ring *ring
	err  error
}

func newRingPoller(l *loop) (poller, error) {
	r, err := newRing()
	return &ringPoller{loop: l, ring: r}, err
}

func (p *ringPoller) close() { p.ring.close() }

// add has nothing to do. The first send tells whether the handshake worked, and
// a receive beside it could take that error.
func (p *ringPoller) add(*connection) error { return nil }

// label names an operation on a connection's present socket.
func label(c *connection, opcode uint8) uint64 {
	return uint64(c.generation)<<32 | uint64(c.index)<<8 | uint64(opcode)
}

func (p *ringPoller) submit(c *connection, s submission) {
	s.fd, s.userData = int32(c.fd), label(c, s.opcode) //nolint:gosec // It is a descriptor.
	if err := p.ring.queue(s); err != nil {
		p.err = err
	}
}

func (p *ringPoller) send(c *connection) {
	s := submission{opcode: opSend, address: addressOf(&c.unsent[0]), length: uint32(len(c.unsent)), opFlags: unix.MSG_NOSIGNAL} //nolint:gosec // Requests are limited.
	if c.established && len(c.unsent) <= smallRequest {
		s.flags, s.opFlags, c.unsent = submitSkipSuccess, s.opFlags|unix.MSG_WAITALL, nil
	}
	p.submit(c, s)
}

func (p *ringPoller) receive(c *connection) {
	c.receiving = true
	p.submit(c, submission{opcode: opReceive, flags: submitBufferSelect, priority: receiveMultishot | receivePollFirst})
}

// remove cancels the operations that would keep the socket open, and submits
// what is queued while its number still names it. Cancelling by descriptor would
// search every operation of the ring.
func (p *ringPoller) remove(c *connection) {
	for _, opcode := range []uint8{opSend, opReceive} {
		p.submit(c, submission{opcode: opAsyncCancel, flags: submitSkipSuccess, address: label(c, opcode)})
	}
	p.err = cmp.Or(p.err, p.ring.flush())
}

func (p *ringPoller) wait(timeout time.Duration) error {
	return cmp.Or(p.err, p.ring.submitAndWait(timeout))
}

func (p *ringPoller) deliver() {
	r := p.ring
	tail := r.cqTail.Load()
	for head := r.cqHead.Load(); head != tail; head++ {
		done := r.completions[head%ringCompletions]
		c, buffer := &p.connections[uint32(done.userData)>>8], uint16(done.flags>>16) //nolint:gosec // See label.
		switch {
		case c.generation != uint32(done.userData>>32):
		case done.userData&0xff == opSend:
			p.sent(c, done.result)
		case done.userData&0xff == opReceive:
			p.delivered(c, done, buffer)
		}
		if done.flags&completionHasBuffer != 0 {
			r.provide(buffer)
		}
	}
	r.cqHead.Store(tail)
}

func (p *ringPoller) sent(c *connection, result int32) {
	switch {
	case result < 0:
		p.writeFailed(c, unix.Errno(-result))
	case len(c.unsent) == 0: // Part of a small request went before the socket failed.
		p.writeFailed(c, unix.EPIPE)
	default:
		if p.wrote(c, int(result)); len(c.unsent) > 0 {
			p.send(c)
		}
		if !c.receiving {
			p.receive(c)
		}
	}
}

func (p *ringPoller) delivered(c *connection, done completion, buffer uint16) {
	generation := c.generation
	switch {
	case done.result > 0:
		p.received(c, p.ring.buffer(buffer)[:done.result])
	case done.result == 0:
		p.hungUp(c, nil)
	case done.result != -int32(unix.ENOBUFS):
		p.hungUp(c, unix.Errno(-done.result))
	}
	if c.generation == generation && done.flags&completionHasMore == 0 {
		p.receive(c)
	}
}
