package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"
)

func baselineCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "baseline", Short: "Serve /healthz on bare net/http, to compare a service with", Args: exactly(0),
		Example: "  hotpath baseline --addr 127.0.0.1:6667",
	}
	address := cmd.Flags().String("addr", "127.0.0.1:6667", "`address` to listen on")
	child := cmd.Flags().Bool("child", false, "end when stdin does, so as not to outlive `hotpath load`")
	_ = cmd.Flags().MarkHidden("child")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := untilInterrupted(cmd)
		defer stop()
		if *child {
			// Ctrl-C reaches both processes, and must not turn into failed requests.
			signal.Ignore(os.Interrupt)
			go func() {
				_, _ = io.Copy(io.Discard, cmd.InOrStdin())
				stop()
			}()
		}
		return serveBaseline(ctx, cmd, *address)
	}
	return cmd
}

func serveBaseline(ctx context.Context, cmd *cobra.Command, address string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"status":"ok"}`)
	})
	server := &http.Server{Handler: mux} //nolint:gosec // Timeouts cost time, and this is the mark to beat.
	context.AfterFunc(ctx, func() { _ = server.Close() })
	say(cmd, "listening on http://%s/healthz", listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// startBaseline runs the baseline on loopback, in a process of its own so that it shares no scheduler or heap.
func startBaseline(ctx context.Context) (address string, stop func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	child := exec.CommandContext(ctx, self, "baseline", "--child", "--addr", "127.0.0.1:0") //nolint:gosec // It is this program.
	child.Args[0] = os.Args[0]
	stdin, err1 := child.StdinPipe()
	stderr, err2 := child.StderrPipe()
	if err = errors.Join(err1, err2); err == nil {
		err = child.Start()
	}
	if err != nil {
		return "", nil, fmt.Errorf("the baseline did not start: %w", err)
	}
	stop = func() {
		_ = stdin.Close()
		_ = child.Wait()
	}
	banner, _ := bufio.NewReader(stderr).ReadString('\n')
	_, address, found := strings.Cut(strings.TrimSpace(banner), "listening on ")
	if !found {
		stop()
		return "", nil, fmt.Errorf("the baseline did not start: %q", banner)
	}
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	return address, stop, nil
}
