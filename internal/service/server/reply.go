package server

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/hotpath/hotpath/password"
)

// challenge needs at least one parameter (RFC 6750, section 3).
const challenge = `Bearer realm="hotpath"`

// A write fails only when the client has gone, so no reply checks for it.

func reply(w http.ResponseWriter, status int, body any) {
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	if status == http.StatusUnauthorized && header.Get("WWW-Authenticate") == "" {
		header.Set("WWW-Authenticate", challenge)
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, cause string) {
	reply(w, status, map[string]string{"error": cause})
}

// unavailable answers 503 when the service could not find out the result. A 401
// could tell a user that a correct password is wrong.
func (s *Server) unavailable(w http.ResponseWriter, r *http.Request, err error) {
	if errors.Is(err, password.ErrBusy) {
		s.shed(w)
		return
	}
	if second := s.Now().Unix(); r.Context().Err() == nil && s.lastFailure.Swap(second) != second {
		s.Log.Error("requests are failing", "route", r.Pattern, "cause", err) // at most once per second
	}
	w.Header().Set("Retry-After", "1")
	refuse(w, http.StatusServiceUnavailable, "the service is unavailable; try again")
}
