// Command chains serves GET / behind middlewares that burn known shares of the
// CPU, in the framework that its argument names. It has pprof on a second port.
package main

import (
	"log"
	"net"
	"net/http"
	_ "net/http/pprof" //nolint:gosec // It is here to be profiled, on loopback.
	"os"
	"sync/atomic"
)

// The work of each link, in percent. The outermost, recovery, does none.
const (
	traceShare   = 8
	authShare    = 40
	quotaShare   = 22
	handlerShare = 30
)

var frameworks = map[string]func() http.Handler{
	"nethttp": withNetHTTP, "funcs": withFuncs, "chi": withChi, "gin": withGin, "echo4": withEcho4, "echo5": withEcho5,
}

var sink atomic.Uint64

// spin is inlined into its callers, and burn is not.
func spin(share int) {
	x := uint64(1)
	for range share * 100_000 {
		x = x*x + 12345
	}
	sink.Store(x)
}

//go:noinline
func burn(share int) { spin(share) }

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 || frameworks[os.Args[1]] == nil {
		log.Fatal("usage: chains nethttp|funcs|chi|gin|echo4|echo5")
	}
	service, admin := listen(), listen()
	log.Printf("listening on http://%s/ with pprof on http://%s/", service.Addr(), admin.Addr())
	go func() { log.Fatal(http.Serve(admin, nil)) }()        //nolint:gosec // It serves only its test.
	log.Fatal(http.Serve(service, frameworks[os.Args[1]]())) //nolint:gosec // Likewise.
}

func listen() net.Listener {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		log.Fatal(err)
	}
	return listener
}
