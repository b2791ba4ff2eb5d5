package password

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/hotpath/hotpath/internal/wrapping"
)

const (
	maxHashLength = 2 * MaxLength // a plain hash holds the whole password
	saltLength    = 16
	saltAlphabet  = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
)

// A record is a stored hash, method$salt$value, taken apart.
type record struct {
	method
	salt  string // used as text, never decoded
	value string // a digest in hex, or for plain the password
}

func (r record) String() string { return r.method.String() + "$" + r.salt + "$" + r.value }

// foreignFormats start the hashes of other packages.
var foreignFormats = []struct{ prefix, name string }{
	{"$2a$", "bcrypt"}, {"$2b$", "bcrypt"}, {"$2y$", "bcrypt"},
	{"$argon2d$", "argon2d"}, {"$argon2i$", "argon2i"}, {"$argon2id$", "argon2id"},
	{"$pbkdf2", "passlib's pbkdf2"}, {"$scrypt$", "passlib's scrypt"}, {"$7$", "passlib's scrypt"},
	{"$bcrypt-sha256$", "passlib's bcrypt-sha256"},
	{"pbkdf2_sha256$", "Django's pbkdf2_sha256"}, {"pbkdf2_sha1$", "Django's pbkdf2_sha1"},
	{"argon2$", "Django's argon2"}, {"bcrypt$", "Django's bcrypt"}, {"bcrypt_sha256$", "Django's bcrypt_sha256"},
}

func parse(hash string, limits caps) (r record, err error) {
	if len(hash) > maxHashLength {
		return r, fmt.Errorf("%w: longer than %d bytes", ErrMalformed, maxHashLength)
	}
	if _, kind := wrapping.Peel(hash); kind != wrapping.None {
		return r, fmt.Errorf("%w: it has %s", ErrMalformed, kind)
	}
	for _, format := range foreignFormats {
		if strings.HasPrefix(hash, format.prefix) {
			return r, fmt.Errorf("%w: %s", ErrUnsupported, format.name)
		}
	}
	fields := strings.SplitN(hash, "$", 3)
	if len(fields) < 3 {
		return r, incomplete(fields)
	}
	if fields[0] == "scrypt" && strings.Count(fields[2], "$") == 3 {
		return r, fmt.Errorf("%w: Django's scrypt", ErrUnsupported)
	}
	if r.method, err = parseMethod(fields[0], limits); err != nil {
		return r, err
	}
	r.salt, r.value = fields[1], fields[2]
	if r.algorithm == algorithmPlain {
		return r, nil
	}
	// The method sets the length. Taking it from the stored text would let a
	// digest cut to two characters match one password in 256.
	switch want := 2 * r.size(); {
	case len(r.value) < want:
		return r, fmt.Errorf("%w: truncated, as by a narrow column: the digest has %d characters and %s needs %d",
			ErrMalformed, len(r.value), r.method, want)
	case strings.Trim(r.value, "0123456789abcdefABCDEF") != "":
		return r, fmt.Errorf("%w: the digest is not hexadecimal", ErrMalformed)
	case len(r.value) > want:
		return r, fmt.Errorf("%w: the digest has %d characters and %s needs %d", ErrMalformed, len(r.value), r.method, want)
	}
	return r, nil
}

// incomplete explains a hash that has fewer than two $.
func incomplete(fields []string) error {
	if len(fields) == 1 && fields[0] == "" {
		return fmt.Errorf("%w: it is empty", ErrMalformed)
	}
	if m, err := parseMethod(fields[0], noCaps); err == nil && !m.weak() {
		return fmt.Errorf("%w: truncated before the digest, which for %s has %d characters", ErrMalformed, m, 2*m.size())
	}
	return fmt.Errorf("%w: not of the form method$salt$digest", ErrMalformed)
}

// newRecord returns a record of m with a fresh salt and a digest of zeros.
func newRecord(m method) record {
	salt := make([]byte, 0, saltLength)
	for len(salt) < saltLength {
		var random [2 * saltLength]byte
		rand.Read(random[:])
		for _, b := range random {
			// Drawing again, not wrapping round, keeps the characters equally likely.
			if i := int(b % 64); i < len(saltAlphabet) && len(salt) < saltLength {
				salt = append(salt, saltAlphabet[i])
			}
		}
	}
	return record{m, string(salt), hex.EncodeToString(make([]byte, m.size()))}
}

func (r record) info() Info {
	info := Info{
		Format: "werkzeug", Method: r.method.String(), Algorithm: string(r.algorithm),
		Iterations: int(r.iterations), N: int(r.n), R: int(r.r), P: int(r.p), Memory: r.memory(),
		SaltLength: len(r.salt), Weak: r.weak(),
	}
	if r.digest != nil {
		info.Digest = r.digest.name
	}
	if r.algorithm == algorithmHMAC && r.salt == "" {
		info.Algorithm = "digest"
	}
	if r.algorithm != algorithmPlain && r.value != strings.ToLower(r.value) {
		info.Unusable = "the digest has upper-case letters, and werkzeug compares it as lower-case text"
	}
	return info
}
