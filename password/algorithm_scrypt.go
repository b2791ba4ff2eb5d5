package password

import (
	"context"

	"golang.org/x/crypto/scrypt"

	"github.com/hotpath/hotpath/internal/crypto/scryptcore"
)

// scryptAlgorithm is scrypt (RFC 7914).
type scryptAlgorithm struct {
	n, r, p   int64
	keyLength int
}

// hashlibScrypt has the default key length of Python's hashlib, which werkzeug
// and Django use.
var hashlibScrypt = scryptAlgorithm{keyLength: 64}

var scryptCostNames = []string{"scrypt's N", "scrypt's r", "scrypt's p"}

func (a scryptAlgorithm) traits() traits {
	return traits{name: "scrypt", keyLength: a.keyLength, costNames: scryptCostNames}
}

func (a scryptAlgorithm) costs() costs { return costs{a.n, a.r, a.p} }

func (a scryptAlgorithm) withCosts(c costs) slowAlgorithm {
	a.n, a.r, a.p = c[0], c[1], c[2]
	return a
}

func (a scryptAlgorithm) validate() error {
	switch {
	case a.n < 2 || a.n&(a.n-1) != 0:
		return malformed("scrypt's N must be a power of two above 1")
	case float64(a.n)*float64(a.r)*float64(a.p) > 1<<50:
		return tooLarge("scrypt's N*r*p")
	}
	return nil
}

// memory counts the table, the p blocks and two blocks of scratch space.
func (a scryptAlgorithm) memory() int64 { return 128 * a.r * (a.n + a.p + 2) }

// checkWork counts N as at least 1,024, because the PBKDF2 before and after the
// mixing takes time in proportion to r*p, however small N is.
func (a scryptAlgorithm) checkWork(limits caps) error {
	if work := max(a.n, 1024) * a.r * a.p; work > limits.scryptWork {
		return tooCostly("scrypt's work is %d (N*r*p, counting N as at least 1024), and the cap is %d", work, limits.scryptWork)
	}
	return nil
}

func (a scryptAlgorithm) covers(target algorithm) bool {
	t, ok := target.(scryptAlgorithm)
	return ok && a.n*a.r >= t.n*t.r && a.n*a.r*a.p >= t.n*t.r*t.p
}

func (a scryptAlgorithm) describe(info Info, _ record) Info {
	info.N, info.R, info.P = int(a.n), int(a.r), int(a.p)
	return info
}

func (a scryptAlgorithm) verify(ctx context.Context, h *Hasher, r record, password string) (bool, error) {
	return r.matchesKey(a.derive(ctx, h, r, password))
}

func (a scryptAlgorithm) hash(ctx context.Context, h *Hasher, r record, password string) (record, error) {
	return r.withKey(a.derive(ctx, h, r, password))
}

func (a scryptAlgorithm) derive(ctx context.Context, h *Hasher, r record, password string) ([]byte, error) {
	salt := []byte(r.salt)
	if !h.config.Stdlib {
		return scryptcore.Shared.Key(ctx, h.memory, password, salt, int(a.n), int(a.r), int(a.p), a.keyLength)
	}
	secret := []byte(password)
	defer clear(secret)
	return scrypt.Key(secret, salt, int(a.n), int(a.r), int(a.p), a.keyLength)
}

// checkOpenSSLScrypt applies the limit on N in section 2 of RFC 7914. OpenSSL
// enforces it, and so do the Python packages that call OpenSSL.
func checkOpenSSLScrypt(m method) error {
	if a, ok := m.algorithm.(scryptAlgorithm); ok && a.r < 4 && a.n >= 1<<(16*a.r) {
		return malformed("scrypt's N must be below %d when r is %d", int64(1)<<(16*a.r), a.r)
	}
	return nil
}
