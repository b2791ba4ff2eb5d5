package password

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"slices"
)

// FlaskSecurity holds the settings of an application that uses Flask-Security,
// which hashes an HMAC of the password and leaves no mark of that in the hash.
// The HMAC applies to bcrypt, argon2 and passlib's forms, and never to Django's
// or werkzeug's.
type FlaskSecurity struct {
	// Salt is SECURITY_PASSWORD_SALT, the key of the HMAC. Keep it secret.
	Salt string
	// SingleHash is SECURITY_PASSWORD_SINGLE_HASH: passlib's names for the
	// schemes that skip the HMAC, such as "bcrypt" or "pbkdf2_sha512".
	SingleHash []string
	// Normalise, if set, is applied to every password first. Flask-Security's
	// forms apply NFKD by default: for that, give norm.NFKD.String from
	// golang.org/x/text/unicode/norm.
	Normalise func(password string) string
}

// prehash returns what the application would have given to m for password.
func (c *Config) prehash(m method, password string) string {
	if c.FlaskBcryptLongPasswords && m.format == formatBcrypt {
		sum := sha256.Sum256([]byte(password))
		return hex.EncodeToString(sum[:])
	}
	s := c.FlaskSecurity
	if s == nil {
		return password
	}
	if s.Normalise != nil {
		password = s.Normalise(password)
	}
	scheme := m.scheme()
	if m.isArgon2() {
		scheme = "argon2"
	}
	if m.format == formatWerkzeug || m.format == formatDjango || slices.Contains(s.SingleHash, scheme) {
		return password
	}
	mac := hmac.New(sha512.New, []byte(s.Salt))
	mac.Write([]byte(password))
	text := base64.StdEncoding.EncodeToString(mac.Sum(nil))
	if m.format == formatBcrypt {
		return text[:bcryptMaxPassword]
	}
	return text
}
