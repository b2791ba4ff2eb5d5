package password

import (
	"cmp"
	"context"
	stdpbkdf2 "crypto/pbkdf2"
	"math"

	"github.com/hotpath/hotpath/pbkdf2"
)

// pbkdf2Algorithm is PBKDF2 with HMAC (RFC 8018).
type pbkdf2Algorithm struct {
	digest     *digest
	iterations int64
	keyLength  int // 0 for the digest's size
}

var pbkdf2CostNames = []string{"the iteration count"}

func (a pbkdf2Algorithm) traits() traits {
	return traits{name: "pbkdf2", digest: a.digest, keyLength: a.keySize(), costNames: pbkdf2CostNames, fipsApproved: true}
}

func (a pbkdf2Algorithm) keySize() int { return cmp.Or(a.keyLength, a.digest.size) }

// blocks returns how many times the iterations are run: once for each digest in the key.
func (a pbkdf2Algorithm) blocks() int { return (a.keySize() + a.digest.size - 1) / a.digest.size }

func (a pbkdf2Algorithm) costs() costs { return costs{a.iterations} }

func (a pbkdf2Algorithm) withCosts(c costs) slowAlgorithm {
	a.iterations = c[0]
	return a
}

func (pbkdf2Algorithm) validate() error { return nil }

func (pbkdf2Algorithm) memory() int64 { return 0 }

func (a pbkdf2Algorithm) checkWork(limits caps) error {
	switch blocks := int64(a.blocks()); {
	case a.iterations > limits.iterations:
		return tooCostly("%d iterations, and the cap is %d", a.iterations, limits.iterations)
	case a.iterations > limits.iterations/blocks:
		return tooCostly("%d iterations for each of the digest's %d blocks, and the cap is %d in total", a.iterations, blocks, limits.iterations)
	}
	return nil
}

func (a pbkdf2Algorithm) covers(target algorithm) bool {
	t, ok := target.(pbkdf2Algorithm)
	return ok && a.digest == t.digest && a.iterations >= t.iterations
}

func (a pbkdf2Algorithm) describe(info Info, _ record) Info {
	info.Iterations = int(a.iterations)
	if a.blocks() > 1 {
		info.Blocks = a.blocks()
	}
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
		return stdpbkdf2.Key(a.digest.new, password, salt, int(a.iterations), a.keySize())
	}
	return pbkdf2.KeyContext(ctx, a.digest.new, password, salt, int(a.iterations), a.keySize())
}

// checkHashlibIterations rejects a PBKDF2 method with more iterations than
// Python's hashlib accepts.
func checkHashlibIterations(m method) error {
	if a, ok := m.algorithm.(pbkdf2Algorithm); ok && a.iterations > math.MaxInt32 {
		return tooCostly("Python's hashlib cannot verify %s", m)
	}
	return nil
}
