// Package pbkdf2sha holds the inner loop of PBKDF2 over SHA-1 and SHA-2.
//
// After its first round, PBKDF2 only ever hashes one digest from one of two
// fixed states (RFC 8018, 5.2; RFC 2104, 4). A [Chain] keeps all of that as
// words, so the loop has no padding, byte swaps or interface calls in it.
package pbkdf2sha

import (
	"crypto/sha512"
	"encoding/binary"
	"hash"
)

// MaxBlockSize is the largest [Variant.BlockSize].
const MaxBlockSize = sha512.BlockSize

// A Chain is the state of one PBKDF2 output block. The assembly depends on
// its layout. What u and sum hold past the length of a digest means nothing.
type Chain[W Word] struct {
	inner, outer [8]W // the states after HMAC's two key blocks
	u, sum       [8]W // the latest U, and the XOR of every U so far
}

// A Key is an HMAC key, already hashed if it was too long, padded with zeros.
type Key [MaxBlockSize]byte

// Start runs the first iteration for the given block, counted from 1. The
// salt goes through h, which must be this variant's hash.
func (v *Variant[W]) Start(c *Chain[W], h hash.Hash, key *Key, salt []byte, block uint32) {
	ones := ^W(0) / 0xff // in every byte
	scratch := new(struct {
		words [16]W
		bytes [MaxBlockSize]byte
	})
	words, padded := &scratch.words, scratch.bytes[:0]
	for i := range words {
		words[i] = wordAt[W](key[:], i) ^ 0x36*ones
		padded = appendWord(padded, words[i])
	}
	c.inner = v.compress(&v.initial, words)
	for i := range words {
		words[i] ^= (0x36 ^ 0x5c) * ones
	}
	c.outer = v.compress(&v.initial, words)

	h.Reset()
	h.Write(padded)
	h.Write(salt)
	h.Write(binary.BigEndian.AppendUint32(padded[:0], block))
	h.Sum(padded[:0])
	h.Reset()
	for i := range c.u {
		c.u[i] = wordAt[W](padded, i)
	}
	v.hashU(c, &c.outer, words)
	c.sum = c.u
	wipe(words[:])
	wipe(padded)
}

// Finish copies as much of the output block as fits to dst, and wipes c.
func (v *Variant[W]) Finish(dst []byte, c *Chain[W]) {
	block := make([]byte, 0, sha512.Size)
	for _, word := range c.sum {
		block = appendWord(block, word)
	}
	copy(dst, block[:v.size])
	wipe(block)
	*c = Chain[W]{}
}

// iterateGeneric is the specification of the assembly.
func (v *Variant[W]) iterateGeneric(chains []*Chain[W], n int) {
	block := new([16]W)
	for _, c := range chains {
		for range n {
			v.hashU(c, &c.inner, block)
			v.hashU(c, &c.outer, block)
			for i := range c.sum {
				c.sum[i] ^= c.u[i]
			}
		}
	}
	wipe(block[:])
}

// hashU ends a hash that has absorbed one key block, with c.u as the rest of
// its message, and leaves the digest in c.u. block is scratch.
func (v *Variant[W]) hashU(c *Chain[W], state *[8]W, block *[16]W) {
	*block = v.constants.padding
	for i, keep := range &v.constants.keep {
		block[i] |= c.u[i] & keep
	}
	c.u = v.compress(state, block)
}
