package password

import (
	"context"

	"golang.org/x/crypto/argon2"
)

// The variants of argon2 that this package supports.
const (
	argon2id = "argon2id"
	argon2i  = "argon2i"
)

// usualArgon2Key is the key length of a new hash. A stored hash may have another.
const usualArgon2Key = 32

// argon2Algorithm is argon2 version 1.3 (RFC 9106).
type argon2Algorithm struct {
	variant            string
	kib, passes, lanes int64 // m, t and p
}

var argon2CostNames = []string{"argon2's m", "argon2's t", "argon2's p"}

func (a argon2Algorithm) traits() traits {
	return traits{name: a.variant, keyLength: usualArgon2Key, costNames: argon2CostNames}
}

func (a argon2Algorithm) costs() costs { return costs{a.kib, a.passes, a.lanes} }

func (a argon2Algorithm) withCosts(c costs) slowAlgorithm {
	a.kib, a.passes, a.lanes = c[0], c[1], c[2]
	return a
}

func (a argon2Algorithm) validate() error {
	switch {
	case max(a.kib, a.passes) >= 1<<31:
		return tooLarge("argon2's m or t")
	case a.kib/8 < a.lanes:
		return malformed("argon2's m must be at least 8 times its p")
	case a.lanes > 255:
		return unsupported("argon2 with p above 255")
	}
	return nil
}

func (a argon2Algorithm) memory() int64 { return a.kib << 10 }

// checkWork counts m as at least 1,024, because each pass starts 4p goroutines,
// however small m is.
func (a argon2Algorithm) checkWork(limits caps) error {
	if work := max(a.kib, 1024) * a.passes; work > limits.argon2Work {
		return tooCostly("argon2's work is %d (m*t, counting m as at least 1024), and the cap is %d", work, limits.argon2Work)
	}
	return nil
}

func (a argon2Algorithm) covers(target algorithm) bool {
	t, ok := target.(argon2Algorithm)
	return ok && a.variant == t.variant && a.kib >= t.kib && a.kib*a.passes >= t.kib*t.passes
}

func (a argon2Algorithm) describe(info Info, r record) Info {
	info.Passes, info.P, info.KeyLength = int(a.passes), int(a.lanes), len(r.key)
	return info
}

func (a argon2Algorithm) verify(_ context.Context, _ *Hasher, r record, password string) (bool, error) {
	return r.matchesKey(a.derive(r, password), nil)
}

func (a argon2Algorithm) hash(_ context.Context, _ *Hasher, r record, password string) (record, error) {
	return r.withKey(a.derive(r, password), nil)
}

func (a argon2Algorithm) derive(r record, password string) []byte {
	key := argon2.IDKey
	if a.variant == argon2i {
		key = argon2.Key
	}
	secret := []byte(password)
	defer clear(secret)
	return key(secret, []byte(r.salt), uint32(a.passes), uint32(a.kib), uint8(a.lanes), uint32(len(r.key))) //nolint:gosec // validate bounds them.
}
