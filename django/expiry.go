package django

import (
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/hotpath/hotpath/internal/pysession"
)

const (
	expiryKey = "_session_expiry"

	// What Python's isoformat writes, without and with a time zone.
	naiveISO = "2006-01-02T15:04:05.000000"
	awareISO = naiveISO + "-07:00"
)

var errExpiry = errors.New(`django: the session's "_session_expiry" is not a number of seconds or a date`)

// expiry returns when a session that is saved now ends, and the MaxAge of its cookie.
func (a *App) expiry(values pysession.Object, now time.Time) (expires time.Time, maxAge int, err error) {
	expires = now.Add(a.sessionCookie.Lifetime())
	switch text := values.Get(expiryKey); {
	case text == "" || text == "null":
		if a.config.ExpireAtBrowserClose {
			return expires, 0, nil
		}
	case text[0] == '"':
		if expires, err = time.Parse(time.RFC3339, pysession.String(text)); err != nil {
			expires, err = time.ParseInLocation("2006-01-02T15:04:05", pysession.String(text), a.config.TimeZone)
		}
	default:
		var seconds float64
		if seconds, err = strconv.ParseFloat(text, 64); err != nil || math.IsNaN(seconds) {
			return expires, 0, errExpiry
		} else if seconds == 0 {
			return expires, 0, nil
		}
		expires = now.Add(time.Duration(min(max(seconds, -1), math.MaxInt32) * float64(time.Second)))
	}
	if err != nil {
		return expires, 0, errExpiry
	}
	if maxAge = int(min(expires.Sub(now)/time.Second, math.MaxInt32)); maxAge <= 0 {
		maxAge = -1
	}
	return expires, maxAge, nil
}

// formatExpiry writes a date that Django can subtract from its own: both must have a time zone, or neither.
func (a *App) formatExpiry(date time.Time) string {
	if a.config.NaiveTimes {
		return date.In(a.config.TimeZone).Format(naiveISO)
	}
	return date.UTC().Format(awareISO)
}
