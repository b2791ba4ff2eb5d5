package main

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/hotpath/hotpath/cbc"
	"github.com/hotpath/hotpath/digest"
)

// A frame is the ciphertext's length, an IV, the ciphertext, and a tag over the
// frame's number and all of those. An empty ciphertext ends the broadcast.
const (
	lengthSize = 4
	headerSize = lengthSize + cbc.BlockSize
	tagSize    = sha256.Size

	maxMessage       = 16 << 10
	handshakeTimeout = 10 * time.Second
)

// A session is one connection's keys, and its count of frames.
type session struct {
	key    *cbc.Key
	mac    *digest.MAC
	frames uint64
}

// handshake derives a connection's keys from the shared secret and a nonce from
// each side. Replace it with your protocol's own key exchange.
func handshake(conn net.Conn, secret []byte, isServer bool) (*session, error) {
	if err := conn.SetDeadline(time.Now().Add(handshakeTimeout)); err != nil {
		return nil, err
	}
	ours, theirs := make([]byte, 16), make([]byte, 16)
	rand.Read(ours)
	if _, err := conn.Write(ours); err != nil {
		return nil, fmt.Errorf("handshake: %w", err)
	}
	if _, err := io.ReadFull(conn, theirs); err != nil {
		return nil, fmt.Errorf("handshake: %w", err)
	}
	nonces := slices.Concat(ours, theirs)
	if !isServer {
		nonces = slices.Concat(theirs, ours)
	}
	keys, err := hkdf.Key(sha256.New, secret, nonces, "hotpath gateway example", 64)
	if err != nil {
		return nil, err
	}
	key, err := cbc.NewKey(keys[:32])
	if err != nil {
		return nil, err
	}
	return &session{key: key, mac: digest.NewMAC(keys[32:])}, conn.SetDeadline(time.Time{})
}

// nextNumber returns the next frame's number. The tag covers it, so an attacker
// cannot drop, repeat or reorder frames unnoticed.
func (s *session) nextNumber() (number [8]byte) {
	binary.BigEndian.PutUint64(number[:], s.frames)
	s.frames++
	return number
}
