package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/hotpath/hotpath/cbc"
)

var errForged = errors.New("a frame's tag is wrong: the secrets differ, or the frame was changed")

// A receiver is the client's end of a connection to the gateway.
type receiver struct {
	*session
	conn  net.Conn
	input *bufio.Reader
	frame []byte
}

func dial(ctx context.Context, addr string, secret []byte) (*receiver, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	s, err := handshake(conn, secret, false)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &receiver{session: s, conn: conn, input: bufio.NewReader(conn)}, nil
}

// next returns a message that is valid until the next call, or io.EOF once the
// gateway has ended the broadcast.
func (r *receiver) next() ([]byte, error) {
	prefix, err := r.input.Peek(lengthSize)
	if err != nil {
		return nil, connectionLost(err)
	}
	length := binary.BigEndian.Uint32(prefix)
	if length > maxMessage+cbc.BlockSize {
		return nil, fmt.Errorf("a frame's length is %d bytes, which is over the limit", length)
	}
	end := headerSize + int(length)
	r.frame = slices.Grow(r.frame[:0], end+tagSize)[:end+tagSize]
	if _, err := io.ReadFull(r.input, r.frame); err != nil {
		return nil, connectionLost(err)
	}

	// Check the tag first, so that an attacker learns nothing from a padding error.
	number := r.nextNumber()
	if !r.mac.Verify([tagSize]byte(r.frame[end:]), number[:], r.frame[:end]) {
		return nil, errForged
	}
	if length == 0 {
		return nil, io.EOF
	}
	ciphertext := r.frame[headerSize:end]
	return r.key.Decrypt(ciphertext[:0], r.frame[lengthSize:headerSize], ciphertext)
}

func connectionLost(err error) error {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("the connection was lost before the broadcast ended: %w", err)
}
