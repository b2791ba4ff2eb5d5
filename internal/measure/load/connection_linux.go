package load

import (
	"net"
	"net/netip"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// A connection is one of a loop's slots. It outlives its sockets.
type connection struct {
	queue          *queue
	previous, next *connection
	// since is the planned time of a busy connection's attempt, and otherwise when it joined its queue.
	since time.Duration

	fd    int // or -1
	index uint32
	// generation tells this socket's events from those of the slot's earlier ones.
	generation                      uint32
	established, receiving, wasOpen bool
	replies                         int64
	unsent                          []byte
	reply                           reply

	address, untried      int
	dialError, writeError error
}

// A queue is a list of connections, linked through them so that any can leave it at once.
type queue struct{ first, last *connection }

// push moves c from its queue to the end of q.
func (q *queue) push(c *connection, since time.Duration) {
	if from := c.queue; from != nil {
		if c.previous != nil {
			c.previous.next = c.next
		} else {
			from.first = c.next
		}
		if c.next != nil {
			c.next.previous = c.previous
		} else {
			from.last = c.previous
		}
	}
	if q.last != nil {
		q.last.next = c
	} else {
		q.first = c
	}
	c.queue, c.previous, c.next, c.since, q.last = q, q.last, nil, since, c
}

// connect opens a socket and starts its handshake.
func (c *connection) connect(t *trial) error {
	address := t.route.addresses[c.address]
	family, remote := socketAddress(address)
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	c.fd = fd
	if err := unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1); err != nil {
		return err
	}
	if from, ok := t.dialFrom(address); ok {
		_ = sharePorts(uintptr(fd)) // Binding works without it.
		if err := unix.Bind(fd, &unix.SockaddrInet4{Addr: from.As4()}); err != nil {
			return err
		}
	}
	if err := unix.Connect(fd, remote); err != unix.EINPROGRESS {
		return err
	}
	return nil
}

func socketAddress(address netip.AddrPort) (family int, _ unix.Sockaddr) {
	ip, port := address.Addr(), int(address.Port())
	if ip.Is4() {
		return unix.AF_INET, &unix.SockaddrInet4{Addr: ip.As4(), Port: port}
	}
	zone, err := strconv.Atoi(ip.Zone())
	if ip.Zone() != "" && err != nil {
		if link, err := net.InterfaceByName(ip.Zone()); err == nil {
			zone = link.Index
		}
	}
	return unix.AF_INET6, &unix.SockaddrInet6{Addr: ip.As16(), Port: port, ZoneId: uint32(zone)} //nolint:gosec // It is an interface's index.
}
