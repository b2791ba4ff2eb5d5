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
	"unsafe"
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
	sum [sha512.Size]byte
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

	for i := range parts {
		_, _ = h.Write(borrowed(&parts[i]))
	}
	copy(sum, h.Sum(h.sum[:0]))
	h.Reset()
	h.sum = [sha512.Size]byte{}

	if !p.first.CompareAndSwap(nil, h) {
		p.others.Put(h)
	}
}

// borrowed returns text's bytes, hidden from escape analysis. What is passed to an
// interface otherwise moves to the heap, though a hash neither keeps nor changes it.
// The stack must not move while address is only a number, so nothing here makes a call.
//
//go:nosplit
//go:nocheckptr
//nolint:gosec // A string and a slice both start with their pointer.
func borrowed[T ~string | ~[]byte](text *T) []byte {
	address := uintptr(unsafe.Pointer(text))
	start := **(***byte)(unsafe.Pointer(&address))
	return unsafe.Slice(start, len(*text))
}
