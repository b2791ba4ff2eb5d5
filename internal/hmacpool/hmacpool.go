// Package hmacpool shares one key's crypto/hmac among goroutines, without
// allocating for each message.
package hmacpool

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha512"
	"hash"
	"sync"
	"sync/atomic"
)

// A Pool computes HMACs under one key. It is safe for concurrent use.
type Pool struct {
	// Until calls overlap, one hasher is enough. That spares a short-lived key
	// the cost of sync.Pool's first use, which takes a process-wide lock.
	first  atomic.Pointer[hasher]
	others sync.Pool
}

type hasher struct {
	hash.Hash
	// What is passed to an interface escapes to the heap, so messages and sums
	// go through here and callers' own memory can stay on their stacks.
	buffer [1024]byte
}

// New panics where [hmac.New] does. h must have a size of at most 64 bytes.
func New(h func() hash.Hash, key []byte) *Pool {
	kept, p := bytes.Clone(key), new(Pool)
	p.others.New = func() any { return &hasher{Hash: hmac.New(h, kept)} }
	p.first.Store(p.others.New().(*hasher))
	return p
}

// Sum fills sum with the start of the HMAC of the joined parts.
func Sum[T ~string | ~[]byte](p *Pool, sum []byte, parts ...T) {
	h := p.first.Swap(nil)
	if h == nil {
		h = p.others.Get().(*hasher)
	}

	filled, dirty := 0, sha512.Size
	for _, part := range parts {
		for len(part) > 0 {
			if filled == len(h.buffer) {
				_, _ = h.Write(h.buffer[:])
				filled, dirty = 0, len(h.buffer)
			}
			n := copy(h.buffer[filled:], part)
			filled, part = filled+n, part[n:]
		}
	}
	_, _ = h.Write(h.buffer[:filled])
	copy(sum, h.Sum(h.buffer[:0]))
	h.Reset()
	clear(h.buffer[:max(filled, dirty)])

	if !p.first.CompareAndSwap(nil, h) {
		p.others.Put(h)
	}
}
