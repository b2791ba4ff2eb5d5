package password

import (
	"crypto/hmac"
	"crypto/sha512"
	"encoding/base64"
	"slices"
)

// FlaskSecurity holds the settings of an application that uses Flask-Security.
// That extension hashes an HMAC of the password, and the stored hash does not
// show this. The HMAC applies to the formats of bcrypt, argon2 and passlib, and
// never to those of Django or werkzeug.
type FlaskSecurity struct {
	// Salt is SECURITY_PASSWORD_SALT, the key of the HMAC. Keep it secret.
	Salt string
	// SingleHash is SECURITY_PASSWORD_SINGLE_HASH: passlib's names for the
	// schemes that skip the HMAC, such as "bcrypt" or "pbkdf2_sha512".
	SingleHash []string
	// Normalise, if set, is applied to every password first. Flask-Security's
	// login forms apply NFKD by default. To do the same, set it to
	// norm.NFKD.String from golang.org/x/text/unicode/norm.
	Normalise func(password string) string
}

// prehash returns what the Python application would give to m in place of password.
func (c *Config) prehash(m method, password string) string {
	if s := c.FlaskSecurity; s != nil && s.Normalise != nil {
		password = s.Normalise(password)
	}
	if m.format.prehash == nil {
		return password
	}
	return m.format.prehash(c, m.algorithm, password)
}

// input returns what Flask-Security gives to the passlib scheme in place of password.
func (s *FlaskSecurity) input(scheme, password string) string {
	text, _ := s.hmac(scheme, password)
	return text
}

// hmac returns Flask-Security's HMAC of password. If s is nil or exempts the
// passlib scheme, it returns password unchanged.
func (s *FlaskSecurity) hmac(scheme, password string) (text string, applied bool) {
	if s == nil || slices.Contains(s.SingleHash, scheme) {
		return password, false
	}
	mac := hmac.New(sha512.New, []byte(s.Salt))
	mac.Write([]byte(password))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil)), true
}
