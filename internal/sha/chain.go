// Package sha holds the inner loop of PBKDF2 over SHA-256 and SHA-224.
//
// After its first round, PBKDF2 only ever hashes one digest from one of two
// fixed states (RFC 8018, 5.2; RFC 2104, 4). A [Chain] keeps all of that as
// words, so the loop has no padding, byte swaps or interface calls in it.
package sha

import (
	"crypto/sha256"
	"encoding/binary"
	"hash"
)

// The most to ask of one [Variant.Iterate] call, on up to four chains and on
// sixteen. Assembly cannot be preempted, and these take about 90 µs.
const (
	MaxIterations     = 768
	MaxWideIterations = 192
)

// A Chain is the state of one PBKDF2 output block. The assembly depends on
// its layout. Under SHA-224 the last word of u and of sum means nothing.
type Chain struct {
	inner, outer [8]uint32 // the states after HMAC's two key blocks
	u, sum       [8]uint32 // the latest U, and the XOR of every U so far
}

// A Variant is SHA-256 or SHA-224.
type Variant struct {
	words   int // in a digest
	initial [8]uint32
}

// The initial states are from FIPS 180-4, 5.3.
var (
	SHA256 = &Variant{8, [8]uint32{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}}
	SHA224 = &Variant{7, [8]uint32{0xc1059ed8, 0x367cd507, 0x3070dd17, 0xf70e5939, 0xffc00b31, 0x68581511, 0x64f98fa7, 0xbefa4fa4}}
)

// A Key is an HMAC key, already hashed if it was too long, padded with zeros.
type Key [sha256.BlockSize]byte

// Start runs the first iteration for the given block, counted from 1. The
// salt goes through h, which must be this variant's hash.
func (v *Variant) Start(c *Chain, h hash.Hash, key *Key, salt []byte, block uint32) {
	var words [16]uint32
	scratch := make([]byte, len(key))
	for i := range words {
		words[i] = binary.BigEndian.Uint32(key[4*i:]) ^ 0x36363636
		binary.BigEndian.PutUint32(scratch[4*i:], words[i])
	}
	c.inner = compress(&v.initial, &words)
	for i := range words {
		words[i] ^= 0x36363636 ^ 0x5c5c5c5c
	}
	c.outer = compress(&v.initial, &words)

	h.Reset()
	h.Write(scratch)
	h.Write(salt)
	h.Write(binary.BigEndian.AppendUint32(scratch[:0], block))
	digest := h.Sum(scratch[:0])
	h.Reset()
	for i := range v.words {
		c.u[i] = binary.BigEndian.Uint32(digest[4*i:])
	}
	c.u = v.hashDigest(&c.outer, &c.u)
	c.sum = c.u
	wipe(words[:])
	wipe(scratch)
}

// Finish copies as much of the output block as fits to dst, and wipes c.
func (v *Variant) Finish(dst []byte, c *Chain) {
	var block [sha256.Size]byte
	for i, word := range c.sum {
		binary.BigEndian.PutUint32(block[4*i:], word)
	}
	copy(dst, block[:4*v.words])
	wipe(block[:])
	*c = Chain{}
}

// iterateGeneric is the specification of the assembly.
func (v *Variant) iterateGeneric(chains []*Chain, n int) {
	for _, c := range chains {
		for range n {
			inner := v.hashDigest(&c.inner, &c.u)
			c.u = v.hashDigest(&c.outer, &inner)
			for i := range c.sum {
				c.sum[i] ^= c.u[i]
			}
		}
	}
}

// hashDigest ends a hash that has absorbed one key block, with digest as the
// rest of its message.
func (v *Variant) hashDigest(state, digest *[8]uint32) [8]uint32 {
	var block [16]uint32
	copy(block[:], digest[:v.words])
	block[v.words] = 0x80000000
	block[15] = uint32(sha256.BlockSize+4*v.words) * 8 //nolint:gosec // At most 768.
	return compress(state, &block)
}
