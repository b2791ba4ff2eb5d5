// Package server is the login service: /login, /session, /logout and /healthz.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hotpath/hotpath/internal/store"
	"github.com/hotpath/hotpath/password"
)

const (
	sweepInterval = time.Minute
	drainTimeout  = 15 * time.Second
)

// A Server answers logins from a store. Set every field before use.
type Server struct {
	Store      *store.Store
	Hasher     *password.Hasher
	SessionTTL time.Duration
	Rehash     bool // upgrade a user's hash to the Hasher's method at login
	Log        *slog.Logger
	Now        func() time.Time
}

// Handler returns the routes.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /login", s.login)
	mux.HandleFunc("GET /session", s.session)
	mux.HandleFunc("POST /logout", s.logout)
	mux.HandleFunc("GET /healthz", healthz)
	return mux
}

// Serve answers on listener until ctx ends, then lets the requests in progress
// finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s.Handler(),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      5 * time.Minute, // includes the wait in a full queue
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	var drainErr error
	background.Go(func() { s.sweep(ctx) })
	background.Go(func() {
		<-ctx.Done()
		drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
		defer cancel()
		if server.Shutdown(drain) != nil {
			s.Log.Warn("closing connections that were still busy", "after", drainTimeout)
			drainErr = server.Close()
		}
	})
	err := server.Serve(listener)
	stop()
	background.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return drainErr
	}
	return err
}

func (s *Server) sweep(ctx context.Context) {
	for {
		if err := s.Store.SweepSessions(ctx, s.Now()); err != nil && ctx.Err() == nil {
			s.Log.Warn("expired sessions were not swept", "cause", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(sweepInterval):
		}
	}
}
