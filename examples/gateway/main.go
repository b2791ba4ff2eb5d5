// Command gateway broadcasts lines to many TCP clients, each with its own key.
// It encrypts for all of them with cbc.EncryptBatch.
//
//	export GATEWAY_SECRET=$(openssl rand -hex 32)
//	seq 100 | gateway serve -clients 10000 &
//	gateway listen -clients 10000
//
// It shows how to serve a protocol that requires CBC. A new one should use TLS.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("gateway: ")
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, arguments []string) error {
	if len(arguments) == 0 || arguments[0] != "serve" && arguments[0] != "listen" {
		return errors.New("usage: gateway serve|listen [-addr ADDRESS] [-clients N]")
	}
	flags := flag.NewFlagSet(arguments[0], flag.ExitOnError)
	addr := flags.String("addr", "127.0.0.1:7400", "the gateway's address")
	clients := flags.Int("clients", 1, "the number of connections that serve waits for, or that listen opens")
	if err := flags.Parse(arguments[1:]); err != nil {
		return err
	}
	secret := []byte(os.Getenv("GATEWAY_SECRET"))
	if len(secret) < 32 {
		return errors.New("set GATEWAY_SECRET to at least 32 random characters, the same on both sides")
	}
	if arguments[0] == "listen" {
		return listen(ctx, *addr, secret, *clients, os.Stdout)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", *addr)
	if err != nil {
		return err
	}
	log.Print("serving on ", listener.Addr())
	return serve(startGateway(listener, secret), *clients, os.Stdin)
}

// serve waits for the given number of clients, and then broadcasts each line of input.
func serve(g *gateway, clients int, input io.Reader) error {
	g.waitFor(clients)
	lines, start, frames := bufio.NewScanner(input), time.Now(), 0
	for lines.Scan() {
		sent, err := g.broadcast(lines.Bytes())
		if err != nil {
			return errors.Join(err, g.close())
		}
		frames += sent
	}
	if err := errors.Join(lines.Err(), g.close()); err != nil {
		return err
	}
	log.Printf("sent %d frames in %v", frames, time.Since(start).Round(time.Millisecond)) //nolint:gosec // Only numbers.
	return nil
}

// listen verifies and decrypts the broadcast on the given number of connections,
// and prints the messages of the first.
func listen(ctx context.Context, addr string, secret []byte, clients int, output io.Writer) error {
	var received atomic.Int64
	receivers, ctx := errgroup.WithContext(ctx)
	for i := range clients {
		r, err := dial(ctx, addr, secret)
		if err != nil {
			receivers.Go(func() error { return fmt.Errorf("connection %d: %w", i+1, err) })
			break
		}
		context.AfterFunc(ctx, func() { _ = r.conn.Close() })
		receivers.Go(func() error {
			for {
				message, err := r.next()
				if errors.Is(err, io.EOF) {
					return nil
				}
				if err == nil && i == 0 {
					_, err = fmt.Fprintf(output, "%s\n", message)
				}
				if err != nil {
					return fmt.Errorf("connection %d: %w", i+1, err)
				}
				received.Add(1)
			}
		})
	}
	if err := receivers.Wait(); err != nil {
		return err
	}
	log.Printf("received %d messages on %d connections", received.Load(), clients) //nolint:gosec // Only numbers.
	return nil
}
