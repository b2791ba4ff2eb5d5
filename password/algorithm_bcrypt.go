package password

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"

	xbcrypt "golang.org/x/crypto/bcrypt"

	"github.com/hotpath/hotpath/bcrypt"
)

const (
	bcryptSaltLength   = 22 // characters
	bcryptDigestLength = 31 // characters
	bcryptMaxPassword  = 72 // bytes
)

// bcryptAlgorithm is bcrypt. Its records hold the salt and key as text, not
// decoded, because package bcrypt takes them in that form.
type bcryptAlgorithm struct {
	cost   int64
	sha256 *bcryptSHA256 // nil for plain bcrypt
}

// A bcryptSHA256 is a way to hash the password before bcrypt, which Django and
// passlib do to avoid the limit of 72 bytes.
type bcryptSHA256 struct {
	keyed  bool // use HMAC-SHA256, with the salt as its key
	encode func(dst, sum []byte) []byte
}

var bcryptCostNames = []string{"bcrypt's cost"}

func (a bcryptAlgorithm) traits() traits {
	t := traits{name: "bcrypt", keyLength: bcryptDigestLength, costNames: bcryptCostNames}
	if a.sha256 != nil {
		t.digest = digestSHA256
	}
	return t
}

func (a bcryptAlgorithm) costs() costs { return costs{a.cost} }

func (a bcryptAlgorithm) withCosts(c costs) slowAlgorithm {
	a.cost = c[0]
	return a
}

func (a bcryptAlgorithm) validate() error {
	if a.cost < 4 || a.cost > 31 {
		return malformed("bcrypt's cost must be from 4 to 31")
	}
	return nil
}

func (bcryptAlgorithm) memory() int64 { return 0 }

func (a bcryptAlgorithm) checkWork(limits caps) error {
	if a.cost > limits.bcryptCost {
		return tooCostly("a bcrypt cost of %d, and the cap is %d", a.cost, limits.bcryptCost)
	}
	return nil
}

func (a bcryptAlgorithm) covers(target algorithm) bool {
	t, ok := target.(bcryptAlgorithm)
	return ok && a.sha256 == t.sha256 && a.cost >= t.cost
}

func (a bcryptAlgorithm) describe(info Info, _ record) Info {
	info.Cost, info.SaltLength = int(a.cost), 16
	return info
}

func (a bcryptAlgorithm) verify(ctx context.Context, h *Hasher, r record, password string) (bool, error) {
	input := a.input(r.salt, password)
	defer clear(input)
	compare := bcrypt.CompareHashAndPasswordContext
	if h.config.Stdlib {
		compare = func(_ context.Context, hash, key []byte) error { return xbcrypt.CompareHashAndPassword(hash, key) }
	}
	err := compare(ctx, []byte(encodeBcrypt(r)), input[:min(len(input), bcryptMaxPassword)])
	if errors.Is(err, bcrypt.ErrMismatchedHashAndPassword) {
		return false, nil
	}
	return err == nil, err
}

// hash replaces the salt, because package bcrypt generates its own.
func (a bcryptAlgorithm) hash(ctx context.Context, h *Hasher, r record, password string) (record, error) {
	input := a.input(r.salt, password)
	defer clear(input)
	if len(input) > bcryptMaxPassword {
		return r, errTooLongForBcrypt{}
	}
	generate := bcrypt.GenerateFromPasswordContext
	if h.config.Stdlib {
		generate = func(_ context.Context, key []byte, cost int) ([]byte, error) {
			return xbcrypt.GenerateFromPassword(key, cost)
		}
	}
	hash, err := generate(ctx, input, int(a.cost))
	if err == nil {
		tail := string(hash[len(hash)-bcryptSaltLength-bcryptDigestLength:])
		r.salt, r.key = tail[:bcryptSaltLength], tail[bcryptSaltLength:]
	}
	return r, err
}

// input returns the bytes that bcrypt itself receives.
func (a bcryptAlgorithm) input(salt, password string) []byte {
	if a.sha256 == nil {
		return []byte(password)
	}
	h := sha256.New()
	if a.sha256.keyed {
		h = hmac.New(sha256.New, []byte(salt))
	}
	h.Write([]byte(password))
	sum := h.Sum(nil)
	defer clear(sum)
	return a.sha256.encode(nil, sum)
}

// errTooLongForBcrypt is ErrTooLong with a message that gives bcrypt's limit.
type errTooLongForBcrypt struct{}

func (errTooLongForBcrypt) Unwrap() error { return ErrTooLong }
func (errTooLongForBcrypt) Error() string {
	return "password: the password is longer than 72 bytes, and bcrypt would ignore the rest"
}
