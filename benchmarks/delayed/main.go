// Command delayed answers every request on a loopback port after 20 ms.
package main

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"time"
)

func main() {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("listening on http://%s/", listener.Addr())
	log.Fatal(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { //nolint:gosec // It serves one benchmark.
		time.Sleep(20 * time.Millisecond)
		_, _ = io.WriteString(w, "ok")
	})))
}
