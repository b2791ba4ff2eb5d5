package django

import (
	"errors"
	"net/http"
	"strings"

	"github.com/hotpath/hotpath/internal/pysession"
)

const (
	csrfKey      = "_csrftoken"
	csrfAlphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	csrfLength   = 32
)

var (
	errNoCSRFToken  = invalid(errors.New("the CSRF token is missing or malformed"))
	errNoCSRFSecret = invalid(errors.New("the request has no CSRF cookie or secret"))
	errOtherSecret  = invalid(errors.New("the CSRF token was made from another secret, perhaps before a login"))
)

// CSRFToken is Django's get_token. It returns a token for the form field "csrfmiddlewaretoken"
// or the header "X-CSRFToken", and sets or renews the CSRF cookie. With CSRFUseSessions it
// saves the session instead, if that has no CSRF secret yet.
func (s *Session) CSRFToken(w http.ResponseWriter) (string, error) {
	secret := s.csrfSecret()
	isNew := secret == ""
	if isNew {
		secret = newCSRFSecret()
	}
	if !s.app.config.CSRFUseSessions {
		s.setCSRFCookie(w, secret)
	} else if isNew {
		if err := s.save(w, s.values.With(csrfKey, pysession.Quote(secret)), sameKey); err != nil {
			return "", err
		}
	}
	pysession.Vary(w)
	// A new mask for each page keeps compression from revealing the secret.
	mask := newCSRFSecret()
	return mask + shift(secret, mask, +1), nil
}

// CheckCSRF returns nil if token matches the request's CSRF secret, and otherwise [ErrInvalid].
//
// Django also checks the request's origin, because a sibling subdomain can set the CSRF
// cookie. Wrap your handler in [http.CrossOriginProtection] for that.
func (s *Session) CheckCSRF(token string) error {
	switch got, want := unmask(token), s.csrfSecret(); {
	case got == "":
		return errNoCSRFToken
	case want == "":
		return errNoCSRFSecret
	case !pysession.Equal(got, want):
		return errOtherSecret
	}
	return nil
}

func newCSRFSecret() string { return randomText(csrfAlphabet, csrfLength) }

func (s *Session) csrfSecret() string {
	if s.app.config.CSRFUseSessions {
		return unmask(pysession.String(s.values.Get(csrfKey)))
	} else if s.newCSRFSecret != "" {
		return s.newCSRFSecret
	}
	_, cookie := s.app.csrfCookie.Read(s.request)
	return unmask(cookie)
}

func (s *Session) setCSRFCookie(w http.ResponseWriter, secret string) {
	s.app.csrfCookie.Write(w, s.request, secret, s.app.csrfCookie.MaxAge)
	s.newCSRFSecret = secret
}

// unmask returns the secret in a token, or "" if it is malformed. Scripts send the cookie's
// secret without a mask, and before Django 4.1 the cookie had one.
func unmask(token string) string {
	if len(token) != csrfLength && len(token) != 2*csrfLength || strings.Trim(token, csrfAlphabet) != "" {
		return ""
	} else if len(token) == csrfLength {
		return token
	}
	return shift(token[csrfLength:], token[:csrfLength], -1)
}

// shift adds mask to text, or subtracts it, letter by letter.
func shift(text, mask string, sign int) string {
	shifted := make([]byte, len(text))
	for i := range shifted {
		sum := strings.IndexByte(csrfAlphabet, text[i]) + sign*strings.IndexByte(csrfAlphabet, mask[i])
		shifted[i] = csrfAlphabet[(sum+len(csrfAlphabet))%len(csrfAlphabet)]
	}
	return string(shifted)
}
