// Package multisha computes the SHA-2 hashes and HMACs of many messages at once,
// one in each lane of a core. The standard library is its specification, and
// hashes what is left when too few lanes are busy.
package multisha

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding"
	"hash"
	"math/bits"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

const maxBlockSize = sha512.BlockSize

// A State is a hash's eight words between two blocks, in the order of the bytes of a
// digest. It is 32 or 64 bytes long.
type State = []byte

// A Variant is one hash function.
type Variant struct {
	Size      int // of a digest
	blockSize int
	blockBits int
	kernels   *cpu.Choice[Kernel]
	initial   State
	// empty is a new hash of the standard library's, marshalled.
	empty []byte
}

// The hash functions.
var (
	SHA256 = newVariant(sha256.New(), &SHA256Kernels)
	SHA384 = newVariant(sha512.New384(), &SHA512Kernels)
	SHA512 = newVariant(sha512.New(), &SHA512Kernels)
)

func newVariant(h hash.Hash, kernels *cpu.Choice[Kernel]) *Variant {
	v := &Variant{Size: h.Size(), blockSize: h.BlockSize(), blockBits: bits.TrailingZeros(uint(h.BlockSize())), kernels: kernels}
	v.empty = must(h.(encoding.BinaryMarshaler).MarshalBinary())
	v.initial = v.StateIn(v.empty)
	return v
}

// StateIn returns the state within a marshalled hash of the standard library's. Go keeps that format unchanged.
func (v *Variant) StateIn(marshalled []byte) State {
	const identifier = 4
	return marshalled[identifier:][:v.blockSize/2]
}

// A Key is the states after HMAC's two key blocks. The zero Key is a plain hash.
type Key struct{ Inner, Outer State }

// NewKey returns the Key for a secret of at most one block. Its states lie in room.
func (v *Variant) NewKey(room *[maxBlockSize]byte, secret []byte) Key {
	key := Key{room[:len(v.initial)], room[len(v.initial):][:len(v.initial)]}
	for pad, state := range [2]State{key.Inner, key.Outer} {
		var block [maxBlockSize]byte
		copy(block[:], secret)
		for i := range block {
			block[i] ^= [2]byte{0x36, 0x5c}[pad]
		}
		copy(state, v.initial)
		v.inStdlib(state, block[:v.blockSize])
		wipe(block[:])
	}
	return key
}

// inStdlib hashes whole blocks into state.
func (v *Variant) inStdlib(state State, blocks []byte) {
	var room [256]byte
	marshalled := append(room[:0], v.empty...)
	copy(v.StateIn(marshalled), state)
	// A hash stays on the stack only while the compiler can see which it is.
	var err error
	switch v.Size {
	case sha256.Size:
		h := sha256.New()
		err = h.(encoding.BinaryUnmarshaler).UnmarshalBinary(marshalled)
		h.Write(blocks)
		marshalled = must(h.(encoding.BinaryAppender).AppendBinary(room[:0]))
	case sha512.Size384:
		h := sha512.New384()
		err = h.(encoding.BinaryUnmarshaler).UnmarshalBinary(marshalled)
		h.Write(blocks)
		marshalled = must(h.(encoding.BinaryAppender).AppendBinary(room[:0]))
	default:
		h := sha512.New()
		err = h.(encoding.BinaryUnmarshaler).UnmarshalBinary(marshalled)
		h.Write(blocks)
		marshalled = must(h.(encoding.BinaryAppender).AppendBinary(room[:0]))
	}
	copy(state, v.StateIn(must(marshalled, err)))
	wipe(room[:])
}

func must(marshalled []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return marshalled
}

// wipe is out of line so that its stores cannot be dropped as dead.
//
//go:noinline
func wipe(secret []byte) { clear(secret) }
