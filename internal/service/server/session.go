package server

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/hotpath/hotpath/internal/users/store"
)

func (s *Server) session(w http.ResponseWriter, r *http.Request) {
	s.withToken(w, r, func(token string) (any, error) {
		name, err := fromStore(r.Context(), s, func(ctx context.Context) (string, error) { return s.Store.SessionUser(ctx, token, s.Now()) })
		if err == nil { // nginx's auth_request reads only headers.
			w.Header().Set("X-Username", url.PathEscape(name))
		}
		return map[string]string{"username": name}, err
	})
}

func (s *Server) logout(w http.ResponseWriter, r *http.Request) {
	s.withToken(w, r, func(token string) (any, error) {
		// The logout must complete even if the client disconnects.
		return map[string]string{"status": "ok"}, inStore(context.WithoutCancel(r.Context()), s, func(ctx context.Context) error {
			return s.Store.EndSession(ctx, token, s.Now())
		})
	})
}

func (s *Server) withToken(w http.ResponseWriter, r *http.Request, answer func(token string) (any, error)) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		refuse(w, http.StatusUnauthorized, "send the header Authorization: Bearer TOKEN")
		return
	}
	switch body, err := answer(strings.TrimSpace(token)); {
	case err == nil:
		reply(w, http.StatusOK, body)
	case errors.Is(err, store.ErrNotFound):
		w.Header().Set("WWW-Authenticate", challenge+`, error="invalid_token"`)
		refuse(w, http.StatusUnauthorized, "the token is unknown, expired or revoked")
	default:
		s.unavailable(w, r, err)
	}
}
