package main

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/spf13/cobra"
)

func baselineCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "baseline", Short: "Serve /healthz on bare net/http, to compare a service with", Args: exactly(0),
		Example: "  hotpath baseline --addr 127.0.0.1:6667",
	}
	address := cmd.Flags().String("addr", "127.0.0.1:6667", "`address` to listen on")
	childFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := untilStopped(cmd)
		defer stop()
		return serveBaseline(ctx, cmd, *address)
	}
	return cmd
}

func serveBaseline(ctx context.Context, cmd *cobra.Command, address string) error {
	listener, err := listen(ctx, address, "--addr")
	if err != nil {
		return err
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
