package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/hotpath/hotpath/internal/testenv"
)

var testSecret = []byte(strings.Repeat("s", 32))

// connect starts a gateway on loopback, with so many receivers.
func connect(t *testing.T, count int) (*gateway, []*receiver) {
	listener := testenv.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	g, receivers := startGateway(listener, testSecret), make([]*receiver, count)
	t.Cleanup(func() { _ = g.close() })
	for i := range receivers {
		receivers[i] = testenv.Must(dial(t.Context(), listener.Addr().String(), testSecret))
		t.Cleanup(func() { _ = receivers[i].conn.Close() })
	}
	g.waitFor(count)
	return g, receivers
}

func TestEveryClientGetsEveryMessage(t *testing.T) {
	g, receivers := connect(t, 40)
	for _, n := range []int{0, 1, 15, 16, 17, 128, maxMessage} {
		message := bytes.Repeat([]byte{byte(n)}, n)
		testenv.Must(g.broadcast(message))
		for i, r := range receivers {
			if got, err := r.next(); err != nil || !bytes.Equal(got, message) {
				t.Fatalf("client %d, %d bytes: %v", i, n, err)
			}
		}
	}
	if _, err := g.broadcast(make([]byte, maxMessage+1)); err == nil {
		t.Error("sent a message over the limit")
	}
}

func TestClientsThatStallOrLeaveAreDropped(t *testing.T) {
	g, receivers := connect(t, 3)
	_ = receivers[2].conn.Close()
	for sent := 0; testenv.Must(g.broadcast(make([]byte, maxMessage))) > 1; sent++ {
		if testenv.Must(receivers[0].next()); sent > 10_000 {
			t.Fatal("still has them")
		}
	}
	testenv.Must(receivers[0].next())
}

func TestReceiverRefusesWhatWasNotSent(t *testing.T) {
	g, receivers := connect(t, 1)
	if err := serve(g, 1, strings.NewReader("same\nsame\n")); err != nil {
		t.Fatal(err)
	}
	wire := testenv.Must(io.ReadAll(receivers[0].input))
	const frame = headerSize + 16 + tagSize
	if bytes.Equal(wire[:headerSize], wire[frame:][:headerSize]) {
		t.Error("an IV was used twice")
	}
	endsWell := func(wire []byte) bool {
		s := *receivers[0].session
		r := receiver{session: &s, input: bufio.NewReader(bytes.NewReader(wire))}
		for {
			if message, err := r.next(); err != nil {
				return errors.Is(err, io.EOF)
			} else if string(message) != "same" {
				t.Fatalf("accepted %q", message)
			}
		}
	}
	if !endsWell(wire) || endsWell(wire[frame:]) || endsWell(slices.Concat(wire[:frame], wire)) {
		t.Error("only the frames as sent should pass")
	}
	for i := range wire {
		changed := bytes.Clone(wire)
		if changed[i] ^= 1; endsWell(changed) || endsWell(wire[:i]) {
			t.Errorf("missed a change or a cut at byte %d", i)
		}
	}
}
