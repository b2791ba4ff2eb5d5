// Package password checks and writes the password hashes of Python applications.
// It verifies those of werkzeug (and so Flask), Django, passlib, bcrypt and
// argon2-cffi, and with a [Config] those of Flask-Bcrypt and Flask-Security.
//
// [Hash] and [Verify] use a shared [Hasher] with the default limits. A service
// usually makes its own with [New], calls [Hasher.VerifyAndUpgrade] for a user
// it knows and [Hasher.VerifyUnknown] for one it does not, and answers
// [ErrBusy] with HTTP 503.
//
// Passwords are used as the bytes given, with no trimming, and no normalisation
// unless [FlaskSecurity] asks for it. No error contains a password, salt or digest.
package password

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// MaxLength is the length of the longest password, in bytes.
const MaxLength = 4096

// Errors are wrapped with their cause: test for them with [errors.Is].
var (
	// ErrMalformed means that a stored hash is damaged.
	ErrMalformed = errors.New("password: malformed hash")
	// ErrUnsupported means that a hash uses a method this package lacks.
	ErrUnsupported = errors.New("password: unsupported hash")
	// ErrTooCostly means that the work would pass a limit. None was done.
	ErrTooCostly = errors.New("password: too costly")
	// ErrBusy means that the Hasher's queue is full. Try again later.
	ErrBusy = errors.New("password: too many hashes pending")
	// ErrTooLong means that a password is over [MaxLength], or is too long to
	// write with bcrypt. It wraps [ErrTooCostly].
	ErrTooLong = fmt.Errorf("%w: the password is longer than %d bytes", ErrTooCostly, MaxLength)
)

var defaultHasher = sync.OnceValues(func() (*Hasher, error) { return New(Config{}) })

// Hash returns a new hash of password in werkzeug 3.1's default form,
// [DefaultMethod].
func Hash(ctx context.Context, password string) (string, error) {
	h, err := defaultHasher()
	if err != nil {
		return "", err
	}
	return h.Hash(ctx, password)
}

// Verify reports whether password matches hash. A wrong password is
// (false, nil); an error means that the check could not be made.
func Verify(ctx context.Context, hash, password string) (bool, error) {
	h, err := defaultHasher()
	if err != nil {
		return false, err
	}
	return h.Verify(ctx, hash, password)
}

// Info describes a stored hash. It holds nothing secret.
type Info struct {
	// Format is "werkzeug", "django", "passlib", "bcrypt" or "argon2".
	Format string `json:"format"`
	// Method is spelled as for [Config], such as "pbkdf2:sha256:260000".
	Method string `json:"method"`
	// Algorithm is "pbkdf2", "scrypt", "bcrypt", "argon2id", "argon2i", "hmac"
	// (salted), "digest" (unsalted), "plain", or "none" for Django's mark of a
	// user who has no password.
	Algorithm string `json:"algorithm"`
	Digest    string `json:"digest,omitempty"` // the hash function, such as "sha256"

	Iterations int   `json:"iterations,omitempty"` // PBKDF2
	N          int   `json:"n,omitempty"`          // scrypt
	R          int   `json:"r,omitempty"`          // scrypt
	P          int   `json:"p,omitempty"`          // scrypt and argon2
	Memory     int64 `json:"memory,omitempty"`     // bytes that one check needs
	Cost       int   `json:"cost,omitempty"`       // bcrypt
	Passes     int   `json:"passes,omitempty"`     // argon2's t
	KeyLength  int   `json:"key_length,omitempty"` // argon2, in bytes

	SaltLength int `json:"salt_length"` // in bytes
	// Weak marks plain text and fast hashes, which are verified but never written.
	Weak bool `json:"weak"`
	// Unusable, if not empty, says why no password can match.
	Unusable string `json:"unusable,omitempty"`
}

// Inspect returns the format and cost of hash without hashing anything. It
// describes a hash that is over the default caps too; [Hasher.Check] applies them.
func Inspect(hash string) (Info, error) { return inspect(hash, noCaps) }

func inspect(hash string, limits caps) (Info, error) {
	r, err := parse(hash, limits)
	if err != nil {
		return Info{}, err
	}
	return r.info(), nil
}
