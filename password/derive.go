package password

import (
	"context"
	"crypto/fips140"
	"crypto/hmac"
	stdpbkdf2 "crypto/pbkdf2"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"

	"golang.org/x/crypto/scrypt"

	"github.com/hotpath/hotpath/internal/crypto/scryptcore"
	"github.com/hotpath/hotpath/pbkdf2"
)

// matches compares in constant time.
func (h *Hasher) matches(ctx context.Context, r record, password string) (match bool, err error) {
	usable := r.unusable == ""
	if r.algorithm == algorithmNone {
		r = newRecord(h.method)
	}
	release, err := h.admit(ctx, r.method)
	if err != nil {
		return false, err
	}
	defer release()
	password = h.config.prehash(r.method, password)
	switch {
	case r.weak():
		match = matchesWeak(r, password)
	case r.algorithm == algorithmBcrypt:
		match, err = r.matchesBcrypt(password)
	default:
		var key []byte
		key, err = h.derive(ctx, r, password)
		match = err == nil && equalKey(key, r.key)
	}
	return match && usable, err
}

// newHash hashes password by the configured method.
func (h *Hasher) newHash(ctx context.Context, password string) (record, error) {
	r := newRecord(h.method)
	release, err := h.admit(ctx, r.method)
	if err != nil {
		return r, err
	}
	defer release()
	if password = h.config.prehash(r.method, password); r.algorithm == algorithmBcrypt {
		err = r.hashBcrypt(password)
		return r, err
	}
	key, err := h.derive(ctx, r, password)
	r.key = string(key)
	return r, err
}

func (h *Hasher) admit(ctx context.Context, m method) (release func(), err error) {
	// FIPS 140-only mode would answer with a panic.
	if fips140.Enforced() && m.algorithm != algorithmPBKDF2 {
		return nil, fmt.Errorf("%w: %s is not allowed in FIPS 140-only mode", ErrUnsupported, m)
	}
	if h.config.Stdlib || m.weak() {
		return func() {}, nil
	}
	return h.admission.enter(ctx, m)
}

// derive runs PBKDF2, scrypt or argon2.
func (h *Hasher) derive(ctx context.Context, r record, password string) ([]byte, error) {
	salt := []byte(r.salt)
	switch {
	case r.algorithm == algorithmPBKDF2 && h.config.Stdlib:
		return stdpbkdf2.Key(r.digest.new, password, salt, int(r.iterations), r.size())
	case r.algorithm == algorithmPBKDF2:
		return pbkdf2.KeyContext(ctx, r.digest.new, password, salt, int(r.iterations), r.size())
	case r.algorithm == algorithmScrypt && !h.config.Stdlib:
		return scryptcore.Shared.Key(ctx, h.admission.memory, password, salt, int(r.n), int(r.r), int(r.p), r.size())
	}
	secret := []byte(password)
	defer clear(secret)
	if r.isArgon2() {
		return r.deriveArgon2(secret), nil
	}
	return scrypt.Key(secret, salt, int(r.n), int(r.r), int(r.p), r.size())
}

func matchesWeak(r record, password string) (match bool) {
	if r.algorithm == algorithmPlain {
		// Digests have one length, so the comparison does not stop at a wrong one.
		given, stored := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(r.key))
		return subtle.ConstantTimeCompare(given[:], stored[:]) == 1
	}
	if r.algorithm == algorithmHMAC {
		mac := hmac.New(r.digest.new, []byte(r.salt))
		mac.Write([]byte(password))
		match = equalKey(mac.Sum(nil), r.key)
	}
	// The same string means H(salt + password) in two cases: with no salt up to
	// werkzeug 2.2, and for md5 and sha1 in Django.
	if r.salt == "" || r.sharedWithDjango() {
		joined := r.digest.new()
		joined.Write([]byte(r.salt + password))
		match = equalKey(joined.Sum(nil), r.key) || match
	}
	return match
}

// equalKey wipes key.
func equalKey(key []byte, stored string) bool {
	defer clear(key)
	return subtle.ConstantTimeCompare(key, []byte(stored)) == 1
}
