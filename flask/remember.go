package flask

import (
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"unicode"

	"github.com/hotpath/hotpath/internal/crypto/hmacpool"
	"github.com/hotpath/hotpath/internal/pysession"
)

var errRemembered = invalid(errors.New("the remember-me cookie's signature is wrong"))

// newRememberMAC encodes the secret as Latin-1, as Flask-Login does, though Flask uses
// UTF-8. A secret that is not such text can work in Python only as bytes, which are used as they are.
func newRememberMAC(secret string) *hmacpool.Pool {
	var key []byte
	for _, r := range secret {
		if r > unicode.MaxLatin1 {
			return hmacpool.New(sha512.New, []byte(secret))
		}
		key = append(key, byte(r)) //nolint:gosec // It was checked.
	}
	return hmacpool.New(sha512.New, key)
}

func (a *App) rememberSignature(userID string) (text [2 * sha512.Size]byte) {
	var sum [sha512.Size]byte
	hmacpool.Sum(a.remember, sum[:], userID)
	hex.Encode(text[:], sum[:])
	return text
}

func (a *App) signRemembered(userID string) string {
	mark := a.rememberSignature(userID)
	return userID + "|" + string(mark[:])
}

func (a *App) openRemembered(cookie string) (userID string, err error) {
	if len(cookie) > pysession.MaxCookie {
		return "", invalid(pysession.ErrCookieTooLarge)
	}
	userID, mark, _ := pysession.CutLast(cookie, '|')
	if want := a.rememberSignature(userID); !pysession.Equal(mark, want[:]) {
		return "", errRemembered
	}
	return userID, nil
}
