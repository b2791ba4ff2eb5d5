package password

import (
	"context"
	stdpbkdf2 "crypto/pbkdf2"
	"math"

	"github.com/hotpath/hotpath/pbkdf2"
)

// pbkdf2Algorithm is PBKDF2 with HMAC (RFC 8018).
type pbkdf2Algorithm struct {
	digest     *digest
	iterations int64
}

var pbkdf2CostNames = []string{"the iteration count"}

func (a pbkdf2Algorithm) traits() traits {
	return traits{name: "pbkdf2", digest: a.digest, keyLength: a.digest.size, costNames: pbkdf2CostNames, fipsApproved: true, usesLanes: true}
}

func (a pbkdf2Algorithm) costs() costs { return costs{a.iterations} }

func (a pbkdf2Algorithm) withCosts(c costs) slowAlgorithm {
	a.iterations = c[0]
	return a
}

func (pbkdf2Algorithm) validate() error { return nil }

func (pbkdf2Algorithm) memory() int64 { return 0 }

func (a pbkdf2Algorithm) checkWork(limits caps) error {
	if a.iterations > limits.iterations {
		return tooCostly("%d iterations, and the cap is %d", a.iterations, limits.iterations)
	}
	return nil
}

func (a pbkdf2Algorithm) covers(target algorithm) bool {
	t, ok := target.(pbkdf2Algorithm)
	return ok && a.digest == t.digest && a.iterations >= t.iterations
}

func (a pbkdf2Algorithm) describe(info Info, _ record) Info {
	info.Iterations = int(a.iterations)
	return info
}

func (a pbkdf2Algorithm) verify(ctx context.Context, h *Hasher, r record, password string) (bool, error) {
	return r.matchesKey(a.derive(ctx, h, r, password))
}

func (a pbkdf2Algorithm) hash(ctx context.Context, h *Hasher, r record, password string) (record, error) {
	return r.withKey(a.derive(ctx, h, r, password))
}

func (a pbkdf2Algorithm) derive(ctx context.Context, h *Hasher, r record, password string) ([]byte, error) {
	salt := []byte(r.salt)
	if h.config.Stdlib {
		return stdpbkdf2.Key(a.digest.new, password, salt, int(a.iterations), a.digest.size)
	}
	return pbkdf2.KeyContext(ctx, a.digest.new, password, salt, int(a.iterations), a.digest.size)
}

// checkHashlibIterations rejects a PBKDF2 method with more iterations than
// Python's hashlib accepts.
func checkHashlibIterations(m method) error {
	if a, ok := m.algorithm.(pbkdf2Algorithm); ok && a.iterations > math.MaxInt32 {
		return tooCostly("Python's hashlib cannot verify %s", m)
	}
	return nil
}
