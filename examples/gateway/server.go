package main

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/hotpath/hotpath/cbc"
)

// batchSize bounds the frames that exist at once, and keeps them in cache
// between encryption and tagging.
const batchSize = 512

// A gateway sends each message to every client, under that client's own key.
type gateway struct {
	listener net.Listener
	secret   []byte
	writers  sync.WaitGroup

	mu      sync.Mutex
	joined  sync.Cond
	clients []*client
	closed  bool
	frames  []byte
	jobs    [batchSize]cbc.Job
}

func startGateway(listener net.Listener, secret []byte) *gateway {
	g := &gateway{listener: listener, secret: secret}
	g.joined.L = &g.mu
	go g.accept()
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
	s, err := handshake(conn, g.secret, true)
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil || g.closed {
		_ = conn.Close()
		return
	}
	c := &client{session: s, conn: conn, mode: s.key.NewEncrypter(make([]byte, cbc.BlockSize)), wake: make(chan struct{}, 1)}
	g.clients = append(g.clients, c)
	g.writers.Go(c.write)
	g.joined.Broadcast()
}

func (g *gateway) waitFor(clients int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(g.clients) < clients {
		g.joined.Wait()
	}
}

// broadcast queues a message, and returns how many clients it went to.
func (g *gateway) broadcast(message []byte) (int, error) {
	if len(message) > maxMessage {
		return 0, fmt.Errorf("message is %d bytes, over the limit of %d", len(message), maxMessage)
	}
	// Pad once, as PKCS#7 does. Every job then reads the same plaintext.
	padding := cbc.BlockSize - len(message)%cbc.BlockSize
	padded := slices.Concat(message, bytes.Repeat([]byte{byte(padding)}, padding))

	g.mu.Lock()
	defer g.mu.Unlock()
	g.send(padded)
	return len(g.clients), nil
}

func (g *gateway) send(padded []byte) {
	size := headerSize + len(padded)
	g.frames = slices.Grow(g.frames[:0], min(batchSize, len(g.clients))*size)
	var ivs [batchSize * cbc.BlockSize]byte
	for batch := range slices.Chunk(g.clients, batchSize) {
		// Continuing the CBC chain would make each IV predictable, as it was in TLS 1.0.
		rand.Read(ivs[:len(batch)*cbc.BlockSize])
		for i, c := range batch {
			frame, iv := g.frames[i*size:(i+1)*size], ivs[i*cbc.BlockSize:][:cbc.BlockSize]
			binary.BigEndian.PutUint32(frame, uint32(len(padded))) //nolint:gosec // See maxMessage.
			copy(frame[lengthSize:], iv)
			c.mode.SetIV(iv)
			g.jobs[i] = cbc.Job{Mode: c.mode, Dst: frame[headerSize:], Src: padded}
		}
		cbc.EncryptBatch(g.jobs[:len(batch)])
		for i, c := range batch {
			c.queue(g.frames[i*size : (i+1)*size])
		}
	}
	before := len(g.clients)
	if g.clients = slices.DeleteFunc(g.clients, func(c *client) bool { return c.dropped }); len(g.clients) < before {
		log.Printf("dropped %d of %d clients, which had left or fallen behind", before-len(g.clients), before)
	}
}

// close ends the broadcast, and returns once every client has been sent its
// backlog or has been dropped.
func (g *gateway) close() error {
	g.mu.Lock()
	g.send(nil)
	for _, c := range g.clients {
		close(c.wake)
	}
	g.clients, g.closed = nil, true
	g.mu.Unlock()
	g.writers.Wait()
	return g.listener.Close()
}
