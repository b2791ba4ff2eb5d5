package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/hotpath/hotpath/internal/users/store"
	"github.com/hotpath/hotpath/password"
)

const wrongCredentials = "wrong username or password"

func (s *Server) login(w http.ResponseWriter, r *http.Request) {
	given, status, err := readCredentials(w, r)
	if err != nil {
		refuse(w, status, err.Error())
		return
	}
	attempt := s.throttle.Attempt(given.username, s.client(r))
	if throttled(w, s.throttle.Wait(attempt, s.Now())) {
		return
	}
	// Check the queue first, so that an overload does not reach the database.
	if !s.enterQueue() {
		s.shed(w)
		return
	}
	defer s.pending.Add(-1)
	s.noteLogin()

	found, err := s.lookUp(r.Context(), given.username)
	if err != nil {
		s.unavailable(w, r, err)
		return
	}
	attempt = s.throttle.WithAccount(attempt, found.key)
	if throttled(w, s.throttle.Wait(attempt, s.Now())) {
		return
	}
	right, err := s.authenticate(r.Context(), found, given.password)
	switch {
	// A password that is too long for its hash's cost is a failed login, and the throttle counts it.
	case err != nil && !errors.Is(err, password.ErrTooLong):
		s.unavailable(w, r, err)
	case throttled(w, s.throttle.Record(attempt, right, s.Now())):
	case !right:
		refuse(w, http.StatusUnauthorized, wrongCredentials)
	default:
		s.upgrade(r.Context(), found.user, given.password)
		s.startSession(w, r, found.user)
	}
}

func readCredentials(w http.ResponseWriter, r *http.Request) (given credentials, status int, err error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return given, http.StatusRequestEntityTooLarge, fmt.Errorf("the body is larger than %d bytes", maxBody)
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return given, http.StatusRequestTimeout, errors.New("the body came too slowly")
	} else if err != nil {
		return given, http.StatusBadRequest, errors.New("the body did not arrive whole")
	}
	given, err = parseCredentials(r.Header.Get("Content-Type"), body)
	return given, http.StatusBadRequest, err
}

func throttled(w http.ResponseWriter, wait time.Duration) bool {
	if wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int((wait+time.Second-1)/time.Second)))
		refuse(w, http.StatusTooManyRequests, "too many failed logins; try again later")
	}
	return wait > 0
}

// An account is what a name leads to, whether or not a user has it.
type account struct {
	key  string // from [store.Store.AccountKey]
	user store.User
	// missing is why there is no user: store.ErrNotFound or store.ErrAmbiguous.
	missing error
}

// lookUp makes the same queries whether or not the user exists.
func (s *Server) lookUp(ctx context.Context, name string) (account, error) {
	return fromStore(ctx, s, func(ctx context.Context) (a account, err error) {
		if a.user, err = s.Store.User(ctx, name); errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrAmbiguous) {
			a.missing = err
		} else if err != nil {
			return a, err
		}
		// With the stored name, a row has one key however it was reached.
		a.key, err = s.Store.AccountKey(ctx, cmp.Or(a.user.Name, name))
		return a, err
	})
}

// authenticate does the same hashing whether or not the user can log in.
func (s *Server) authenticate(ctx context.Context, a account, given string) (right bool, err error) {
	if err = a.missing; err == nil {
		var info password.Info
		if info, err = s.Hasher.Check(a.user.Hash); err == nil && info.Algorithm != "none" {
			defer s.metrics.observeHash(a.user.Hash, time.Now())
			return s.Hasher.Verify(ctx, a.user.Hash, given)
		}
	}
	switch {
	case err == nil, errors.Is(err, store.ErrNotFound):
	case errors.Is(err, store.ErrAmbiguous), errors.Is(err, password.ErrMalformed), errors.Is(err, password.ErrUnsupported), errors.Is(err, password.ErrTooCostly):
		// To the client this user looks like one who does not exist.
		s.Log.Error("a stored hash cannot be checked", "username", a.user.Name, "cause", err)
	default:
		return false, err
	}
	decoy, err := fromStore(ctx, s, func(ctx context.Context) (string, error) { return s.Store.DecoyHash(ctx, a.key) })
	if err == nil {
		defer s.metrics.observeHash(decoy, time.Now())
		err = s.Hasher.VerifyUnknownLike(ctx, decoy, given)
	}
	return false, err
}

// upgrade replaces an outdated hash. If that fails, the login still succeeds and the next login tries again.
func (s *Server) upgrade(ctx context.Context, user store.User, given string) {
	if !s.Rehash || !s.Hasher.NeedsRehash(user.Hash) {
		return
	}
	hash, err := s.Hasher.Hash(ctx, given)
	if err == nil {
		err = inStore(ctx, s, func(ctx context.Context) error { return s.Store.Rehash(ctx, user, hash) })
	}
	switch {
	case err == nil:
		s.metrics.rehashes.Inc()
	// The hash was changed in the meantime, the service is overloaded, or the client has left.
	case errors.Is(err, store.ErrNotFound), errors.Is(err, password.ErrBusy), ctx.Err() != nil:
	default:
		s.Log.Warn("a hash was not upgraded", "username", user.Name, "cause", err)
	}
}

func (s *Server) startSession(w http.ResponseWriter, r *http.Request, user store.User) {
	expires := s.Now().Add(s.SessionTTL).UTC().Round(time.Second)
	token, err := fromStore(r.Context(), s, func(ctx context.Context) (string, error) { return s.Store.StartSession(ctx, user, expires) })
	switch {
	case err == nil:
		reply(w, http.StatusOK, struct {
			Token     string    `json:"token"`
			ExpiresAt time.Time `json:"expires_at"`
		}{token, expires})
	case errors.Is(err, store.ErrNotFound):
		refuse(w, http.StatusUnauthorized, wrongCredentials)
	default:
		s.unavailable(w, r, err)
	}
}
