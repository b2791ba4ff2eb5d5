package flask

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"net/http"

	"github.com/hotpath/hotpath/internal/pysession"
)

const csrfKey = "csrf_token"

var (
	errNoCSRFToken  = invalid(errors.New("the CSRF token is missing"))
	errNoCSRFSecret = invalid(errors.New("the session has no CSRF token"))
	errOtherSession = invalid(errors.New("the CSRF token belongs to another session"))
)

// CSRFToken is Flask-WTF's generate_csrf. It returns a token for the form field "csrf_token"
// or the header "X-CSRFToken". If the session has no CSRF secret yet, it adds one and saves the session.
func (s *Session) CSRFToken(w http.ResponseWriter) (string, error) {
	secret := pysession.String(s.values.Get(csrfKey))
	if secret == "" {
		var random [20]byte
		_, _ = rand.Read(random[:]) // It never fails.
		secret = hex.EncodeToString(random[:])
		if err := s.save(w, s.values.With(csrfKey, pysession.Quote(secret))); err != nil {
			return "", err
		}
	}
	pysession.Vary(w)
	return s.app.csrf.Sign(secret)
}

// CheckCSRF is Flask-WTF's validate_csrf. It returns nil if token was made for this session
// within the time limit, and otherwise [ErrInvalid] or [ErrExpired]. It does not look at the
// request's origin; [http.CrossOriginProtection] does that.
func (s *Session) CheckCSRF(token string) error {
	secret := pysession.String(s.values.Get(csrfKey))
	if token == "" {
		return errNoCSRFToken
	} else if secret == "" {
		return errNoCSRFSecret
	}
	text, _, err := s.app.csrf.open(token, s.app.csrfTimeLimit)
	if err == nil && !pysession.Equal(pysession.String(text), secret) {
		return errOtherSession
	}
	return err
}
