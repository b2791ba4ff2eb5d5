package main

import (
	"bufio"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"
)

// A frame is a length, and a message sealed with A128CBC-HS256. The additional data is the
// frame's number, so an attacker cannot drop, repeat or reorder frames unnoticed.
// A message is a line with its newline. An empty one ends the conversation.
const (
	lengthSize = 2
	maxLine    = 16 << 10
	maxSealed  = maxLine + 48 // an IV, a block with the newline and padding, and a tag

	// A client's frames are numbered from here, so that none can be sent back to its sender.
	firstClientFrame = 1 << 63

	handshakeTimeout = 10 * time.Second
	// With Go's default of 15 s, idle connections keep the kernel busy with probes.
	keepAlive = 5 * time.Minute
)

// A config is what either side needs to set up a session.
type config struct {
	secret  []byte
	newAEAD func(key []byte) (cipher.AEAD, error)
}

// A session is one end of a connection.
type session struct {
	conn           net.Conn
	input          *bufio.Reader
	aead           cipher.AEAD
	sent, received counter
}

type counter uint64

func (c *counter) next() (number [8]byte) {
	binary.BigEndian.PutUint64(number[:], uint64(*c))
	*c++
	return number
}

// handshake derives a connection's key from the shared secret and a nonce from
// each side. Replace it with your protocol's own key exchange.
func (c config) handshake(conn net.Conn, isServer bool) (*session, error) {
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
	s := &session{conn: conn, input: bufio.NewReaderSize(conn, 2<<10), received: firstClientFrame}
	if !isServer {
		ours, theirs = theirs, ours
		s.sent, s.received = s.received, s.sent
	}
	key, err := hkdf.Key(sha256.New, c.secret, slices.Concat(ours, theirs), "hotpath gateway example", 32)
	if err != nil {
		return nil, err
	}
	if s.aead, err = c.newAEAD(key); err != nil {
		return nil, err
	}
	return s, conn.SetDeadline(time.Time{})
}

func appendFrame(b, sealed []byte) []byte {
	return append(binary.BigEndian.AppendUint16(b, uint16(len(sealed))), sealed...) //nolint:gosec // See maxSealed.
}

// Buffers are shared, so that an idle connection holds none for writing.
var backlogs = sync.Pool{New: func() any { return new([]byte) }}

// send writes a buffer from backlogs, and gives it back.
func (s *session) send(frames *[]byte) error {
	_, err := s.conn.Write(*frames)
	*frames = (*frames)[:0]
	backlogs.Put(frames)
	return err
}

// readSealed reads a frame, into the buffer if it fits.
func (s *session) readSealed(buffer []byte) ([]byte, error) {
	prefix, err := s.input.Peek(lengthSize)
	if err != nil {
		return nil, err
	}
	length := int(binary.BigEndian.Uint16(prefix))
	if length > maxSealed {
		return nil, fmt.Errorf("a frame's length is %d bytes, which is over the limit", length)
	}
	_, _ = s.input.Discard(lengthSize) // Peek has buffered it.
	sealed := slices.Grow(buffer[:0], length)[:length]
	_, err = io.ReadFull(s.input, sealed)
	return sealed, err
}
