package password

import (
	"context"
	"crypto/fips140"
	"crypto/hmac"
	stdpbkdf2 "crypto/pbkdf2"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"

	"golang.org/x/crypto/scrypt"

	"github.com/hotpath/hotpath/pbkdf2"
)

// matches compares in constant time.
func (h *Hasher) matches(ctx context.Context, r record, password string) (bool, error) {
	if r.weak() {
		if err := allowedByFIPS(r.method); err != nil {
			return false, err
		}
		return matchesWeak(r, password), nil
	}
	key, err := h.derive(ctx, r, password)
	return err == nil && equalHex(key, r.value), err
}

// derive runs PBKDF2 or scrypt.
func (h *Hasher) derive(ctx context.Context, r record, password string) ([]byte, error) {
	if err := allowedByFIPS(r.method); err != nil {
		return nil, err
	}
	if !h.config.Stdlib {
		release, err := h.admission.enter(ctx, r.memory())
		if err != nil {
			return nil, err
		}
		defer release()
	}
	salt := []byte(r.salt)
	switch {
	case r.algorithm == algorithmScrypt:
		secret := []byte(password)
		defer clear(secret)
		return scrypt.Key(secret, salt, int(r.n), int(r.r), int(r.p), r.size())
	case h.config.Stdlib:
		return stdpbkdf2.Key(r.digest.new, password, salt, int(r.iterations), r.size())
	default:
		return pbkdf2.KeyContext(ctx, r.digest.new, password, salt, int(r.iterations), r.size())
	}
}

// allowedByFIPS turns the panics of FIPS 140-only mode into an error.
func allowedByFIPS(m method) error {
	if fips140.Enforced() && m.algorithm != algorithmPBKDF2 {
		return fmt.Errorf("%w: %s is not allowed in FIPS 140-only mode", ErrUnsupported, m)
	}
	return nil
}

func matchesWeak(r record, password string) bool {
	if r.algorithm == algorithmPlain {
		// Digests have one length, so the comparison does not stop at a wrong one.
		given, stored := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(r.value))
		return subtle.ConstantTimeCompare(given[:], stored[:]) == 1
	}
	mac := hmac.New(r.digest.new, []byte(r.salt))
	mac.Write([]byte(password))
	match := equalHex(mac.Sum(nil), r.value)
	// The same string means H(salt + password) in two cases: with no salt up to
	// werkzeug 2.2, and for md5 and sha1 in Django.
	if r.salt == "" || r.digest.name == "md5" || r.digest.name == "sha1" {
		joined := r.digest.new()
		joined.Write([]byte(r.salt + password))
		match = equalHex(joined.Sum(nil), r.value) || match
	}
	return match
}

// equalHex compares as text, as werkzeug does, and wipes key.
func equalHex(key []byte, stored string) bool {
	text := hex.AppendEncode(nil, key)
	defer clear(text)
	clear(key)
	return subtle.ConstantTimeCompare(text, []byte(stored)) == 1
}
