package digest

import (
	"crypto/sha256"
	"encoding"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
	"github.com/hotpath/hotpath/internal/crypto/hmacpool"
	"github.com/hotpath/hotpath/internal/crypto/shortsha"
)

// A MAC computes HMAC-SHA256 (RFC 2104) under one key. Any number of goroutines
// may share one. Make it with [NewMAC].
//
// A message's parts are joined with nothing between them. If more than one can
// vary in length, put its length before it.
type MAC struct {
	key shortsha.Key
	// The marshalled states of crypto/sha256 after each key block.
	inner, outer []byte
	// module replaces all of those when a validated module must compute the HMAC.
	module *hmacpool.Pool
}

const notMadeByNewMAC = "digest: MAC was not made by NewMAC"

// NewMAC returns the MAC for a key of any length; 32 random bytes are best. It
// does not keep the slice. Like crypto/hmac, under GODEBUG=fips140=only it
// panics at a key shorter than 14 bytes.
func NewMAC(key []byte) *MAC {
	if cpu.ValidatedModule {
		return &MAC{module: hmacpool.New(sha256.New, key)}
	}
	var inner, outer [sha256.BlockSize]byte
	if len(key) > sha256.BlockSize {
		sumInStdlib((*[32]byte)(inner[:]), [][]byte{key})
	} else {
		copy(inner[:], key)
	}
	for i, b := range inner {
		inner[i], outer[i] = b^0x36, b^0x5c
	}
	m := &MAC{inner: stateAfter(&inner), outer: stateAfter(&outer)}
	m.key.Set(&inner, &outer)
	wipe(&inner, &outer)
	return m
}

// Sum returns the HMAC of the parts, joined.
func (m *MAC) Sum(parts ...[]byte) (sum [32]byte) {
	if !shortsha.MAC(&sum, &m.key, parts) {
		macInStdlib(&sum, m, parts)
	}
	return sum
}

// SumString is [MAC.Sum] for strings.
func (m *MAC) SumString(parts ...string) (sum [32]byte) {
	if !shortsha.MAC(&sum, &m.key, parts) {
		macInStdlib(&sum, m, parts)
	}
	return sum
}

// Verify reports whether want is the HMAC of the parts, joined. Its time depends
// on the parts' lengths, but not on their contents, the key or want.
func (m *MAC) Verify(want [32]byte, parts ...[]byte) bool {
	got := m.Sum(parts...)
	return equal(&got, &want)
}

// VerifyString is [MAC.Verify] for strings.
func (m *MAC) VerifyString(want [32]byte, parts ...string) bool {
	got := m.SumString(parts...)
	return equal(&got, &want)
}

func macInStdlib[T shortsha.Text](sum *[32]byte, m *MAC, parts []T) {
	if m.module != nil {
		hmacpool.Sum(m.module, sum[:], parts...)
		return
	}
	// h stays on the stack only while it is not passed to another function.
	h := sha256.New()
	if h.(encoding.BinaryUnmarshaler).UnmarshalBinary(m.inner) != nil {
		panic(notMadeByNewMAC)
	}
	for i := range parts {
		h.Write(readOnly(&parts[i]))
	}
	h.Sum(sum[:0])
	if err := h.(encoding.BinaryUnmarshaler).UnmarshalBinary(m.outer); err != nil {
		panic(err)
	}
	h.Write(sum[:])
	h.Sum(sum[:0])
}

func stateAfter(block *[sha256.BlockSize]byte) []byte {
	h := sha256.New()
	h.Write(block[:])
	state, err := h.(encoding.BinaryMarshaler).MarshalBinary()
	if err != nil {
		panic(err)
	}
	return state
}

// wipe is out of line so that its stores cannot be dropped as dead.
//
//go:noinline
func wipe(blocks ...*[sha256.BlockSize]byte) {
	for _, block := range blocks {
		clear(block[:])
	}
}
