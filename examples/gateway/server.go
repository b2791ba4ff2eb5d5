package main

import (
	"errors"
	"log"
	"net"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/hotpath/hotpath/cbchmac"
)

const (
	// batchSize bounds the messages that are sealed or opened at once, which keeps them in cache.
	batchSize = 128
	// closeTimeout is how long the clients have to answer the end of the broadcast.
	closeTimeout = time.Minute
)

// A gateway sends each message to every client, under that client's own key, and opens their replies.
type gateway struct {
	config
	listener   net.Listener
	replies    chan *reply
	batchReady chan struct{}
	readers    sync.WaitGroup

	mu      sync.Mutex
	joined  sync.Cond
	clients []*client
	closed  bool
	jobs    [batchSize]cbchmac.Job
	numbers [batchSize][8]byte
}

// startGateway calls handle with each authentic reply, from one goroutine.
func startGateway(listener net.Listener, c config, handle func(message []byte)) *gateway {
	g := &gateway{config: c, listener: listener, replies: make(chan *reply, 8*batchSize), batchReady: make(chan struct{})}
	g.joined.L = &g.mu
	go g.accept()
	go g.openReplies(handle)
	return g
}

func (g *gateway) accept() {
	for {
		conn, err := g.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of file descriptors, most likely
			log.Print(err)
			time.Sleep(time.Second)
		default:
			go g.admit(conn)
		}
	}
}

func (g *gateway) admit(conn net.Conn) {
	s, err := g.handshake(conn, true)
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil || g.closed {
		_ = conn.Close()
		return
	}
	c := &client{session: s}
	g.clients = append(g.clients, c)
	g.readers.Add(1)
	go g.read(c) // A new goroutine leaves the handshake's large stack behind.
	g.joined.Broadcast()
}

func (g *gateway) waitFor(clients int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(g.clients) < clients {
		g.joined.Wait()
	}
}

// broadcast queues 1 to batchSize messages, and returns how many clients they went to.
func (g *gateway) broadcast(messages ...[]byte) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	before := len(g.clients)
	if g.clients = slices.DeleteFunc(g.clients, func(c *client) bool { return c.closed.Load() }); len(g.clients) < before {
		log.Printf("dropped %d of %d clients, which had left, fallen behind or sent a bad frame", before-len(g.clients), before)
	}
	for clients := range slices.Chunk(g.clients, batchSize/len(messages)) {
		jobs := g.jobs[:len(clients)*len(messages)]
		for i := range jobs {
			c := clients[i/len(messages)]
			g.numbers[i] = c.sent.next()
			jobs[i] = cbchmac.Job{AEAD: c.aead, Dst: jobs[i].Dst[:0], Src: messages[i%len(messages)], AdditionalData: g.numbers[i][:]}
		}
		cbchmac.SealBatch(jobs)
		for i, c := range clients {
			c.queue(jobs[i*len(messages):][:len(messages)])
		}
		// Let the writers run, so that their stacks and buffers are reused by the next batch.
		runtime.Gosched()
	}
	return len(g.clients)
}

// close ends the broadcast, and returns once every client has answered that or has been dropped.
func (g *gateway) close() error {
	g.mu.Lock()
	g.closed = true
	for _, c := range g.clients {
		_ = c.conn.SetDeadline(time.Now().Add(closeTimeout)) // It fails only if the client is gone.
	}
	g.mu.Unlock()
	g.broadcast(nil)
	g.readers.Wait()
	close(g.replies)
	return g.listener.Close()
}
