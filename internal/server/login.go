package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/hotpath/hotpath/internal/store"
	"github.com/hotpath/hotpath/password"
)

var errRefused = errors.New("wrong username or password")

func (s *Server) login(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d bytes", maxBody))
		return
	} else if err != nil {
		refuse(w, http.StatusBadRequest, "the body did not arrive whole")
		return
	}
	given, err := parseCredentials(r.Header.Get("Content-Type"), body)
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}

	var session struct {
		Token     string    `json:"token"`
		ExpiresAt time.Time `json:"expires_at"`
	}
	user, err := s.authenticate(r.Context(), given)
	if err == nil {
		session.ExpiresAt = s.Now().Add(s.SessionTTL).UTC().Round(time.Second)
		session.Token, err = s.Store.StartSession(r.Context(), user, session.ExpiresAt)
	}
	switch {
	case err == nil:
		reply(w, http.StatusOK, session)
	case errors.Is(err, errRefused), errors.Is(err, store.ErrNotFound):
		refuse(w, http.StatusUnauthorized, errRefused.Error())
	default:
		s.unavailable(w, r, err)
	}
}

func (s *Server) authenticate(ctx context.Context, given credentials) (store.User, error) {
	user, err := s.Store.User(ctx, given.username)
	known := err == nil
	if !known && !errors.Is(err, store.ErrNotFound) {
		return user, err
	}
	if known {
		ok, err := s.verify(ctx, user, given.password)
		switch {
		case ok:
			return user, nil
		case errors.Is(err, password.ErrMalformed), errors.Is(err, password.ErrUnsupported), errors.Is(err, password.ErrTooCostly):
			// To the client this user looks like one who does not exist.
			s.Log.Error("a stored hash cannot be checked", "username", user.Name, "cause", err)
		default:
			return user, cmp.Or(err, errRefused)
		}
	}
	decoy, err := s.Store.DecoyHash(ctx, given.username)
	if err == nil {
		err = s.Hasher.VerifyUnknownLike(ctx, decoy, given.password)
	}
	return user, cmp.Or(err, errRefused)
}

func (s *Server) verify(ctx context.Context, user store.User, given string) (bool, error) {
	if !s.Rehash {
		return s.Hasher.Verify(ctx, user.Hash, given)
	}
	ok, upgraded, err := s.Hasher.VerifyAndUpgrade(ctx, user.Hash, given)
	if upgraded != "" {
		// Not found means that another login, or a new password, came first.
		if err := s.Store.Rehash(ctx, user, upgraded); err != nil && !errors.Is(err, store.ErrNotFound) && ctx.Err() == nil {
			s.Log.Warn("an upgraded hash was not stored", "username", user.Name, "cause", err)
		}
	}
	return ok, err
}
