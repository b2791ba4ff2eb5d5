package server

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/hotpath/hotpath/password"
)

// A write fails only when the client has gone, so no reply checks for it.

func healthz(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"status":"ok"}`)
}

func reply(w http.ResponseWriter, status int, body any) {
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	if status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, cause string) {
	reply(w, status, map[string]string{"error": cause})
}

// unavailable answers when the truth is not known. A 401 would tell a user
// that a right password is wrong.
func (s *Server) unavailable(w http.ResponseWriter, r *http.Request, err error) {
	cause := "the service is unavailable; try again"
	if errors.Is(err, password.ErrBusy) {
		cause = "too many logins are waiting; try again"
	} else if r.Context().Err() == nil {
		s.Log.Error("request failed", "route", r.Pattern, "cause", err)
	}
	w.Header().Set("Retry-After", "1")
	refuse(w, http.StatusServiceUnavailable, cause)
}
