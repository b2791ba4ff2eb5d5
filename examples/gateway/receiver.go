package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
)

var errForged = errors.New("a frame's tag is wrong: the secrets differ, or the frame was changed")

// A receiver is the client's end of a connection to the gateway. It has one
// message at a time, so it has no use for batches.
type receiver struct {
	*session
	number           [8]byte
	incoming, sealed []byte
	replies          *[]byte
}

func dial(ctx context.Context, addr string, c config) (*receiver, error) {
	conn, err := (&net.Dialer{KeepAlive: keepAlive}).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	s, err := c.handshake(conn, false)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &receiver{session: s}, nil
}

// next returns a message that is valid until the next call.
func (r *receiver) next() (message []byte, err error) {
	if r.incoming, err = r.readSealed(r.incoming); err != nil {
		return nil, fmt.Errorf("the connection failed before the broadcast ended: %w", err)
	}
	r.number = r.received.next()
	if message, err = r.aead.Open(r.incoming[:0], nil, r.incoming, r.number[:]); err != nil {
		return nil, errForged
	}
	return message, nil
}

// reply sends the replies to messages that arrived together in one write.
func (r *receiver) reply(message []byte) error {
	r.number = r.sent.next()
	r.sealed = r.aead.Seal(r.sealed[:0], nil, message, r.number[:])
	if r.replies == nil {
		r.replies = backlogs.Get().(*[]byte)
	}
	if *r.replies = appendFrame(*r.replies, r.sealed); r.input.Buffered() > 0 && len(*r.replies) < maxSealed {
		return nil
	}
	sending := r.replies
	r.replies = nil
	return r.send(sending)
}

// echo sends each line back and copies it to output, until the gateway ends the broadcast.
func (r *receiver) echo(output io.Writer) (lines int, err error) {
	for ; ; lines++ {
		message, err := r.next()
		if err != nil {
			return lines, err
		}
		if err := r.reply(message); err != nil {
			return lines, err
		}
		if len(message) == 0 {
			// The gateway closes first, or this side's port would be held in TIME_WAIT.
			_, err := io.Copy(io.Discard, r.input)
			return lines, errors.Join(err, r.conn.Close())
		}
		if _, err := output.Write(message); err != nil {
			return lines, err
		}
	}
}
