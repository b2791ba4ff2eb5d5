package password

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/bcrypt"
)

const (
	bcryptSaltLength   = 22 // characters
	bcryptDigestLength = 31 // characters
	bcryptMaxPassword  = 72 // bytes
)

// parseBcrypt reads $2b$cost$saltdigest. On 72 bytes or fewer, versions 2a and
// 2y are the same function.
func parseBcrypt(m method, text string, limits caps) (record, error) {
	const form = "$2b$cost$salt+digest"
	fields, err := splitFields(text, 4, form)
	if err != nil {
		return record{}, err
	}
	version, cost := fields[1], fields[2]
	if fields[0] != "" || version != "2a" && version != "2b" && version != "2y" || len(cost) != 2 || strings.Trim(cost, "0123456789") != "" {
		return record{}, malformed("not of the form %s", form)
	}
	return newBcryptRecord(m, cost, fields[3], limits)
}

func newBcryptRecord(m method, cost, saltAndDigest string, limits caps) (r record, err error) {
	m.algorithm = algorithmBcrypt
	if r.method, err = m.withCosts(limits, cost); err != nil {
		return r, err
	}
	switch have := len(saltAndDigest) - bcryptSaltLength; {
	case have < bcryptDigestLength:
		return r, r.truncated(max(have, 0), bcryptDigestLength)
	case have > bcryptDigestLength:
		return r, r.overlong(have, bcryptDigestLength)
	case strings.Trim(saltAndDigest, cryptAlphabet) != "":
		return r, malformed("the salt or digest is not base64")
	}
	r.salt, r.key = saltAndDigest[:bcryptSaltLength], saltAndDigest[bcryptSaltLength:]
	return r, nil
}

func (r record) bcryptString() string { return fmt.Sprintf("$2b$%02d$%s%s", r.cost, r.salt, r.key) }

// bcryptInput applies the SHA-256 with which Django and passlib get round the
// limit of 72 bytes.
func (r record) bcryptInput(password string) []byte {
	if r.digest == nil {
		return []byte(password)
	}
	h := sha256.New()
	if r.hmacFirst {
		h = hmac.New(sha256.New, []byte(r.salt))
	}
	h.Write([]byte(password))
	sum := h.Sum(nil)
	defer clear(sum)
	if r.format == formatDjango {
		return hex.AppendEncode(nil, sum)
	}
	return base64.StdEncoding.AppendEncode(nil, sum)
}

func (r record) matchesBcrypt(password string) (bool, error) {
	input := r.bcryptInput(password)
	defer clear(input)
	err := bcrypt.CompareHashAndPassword([]byte(r.bcryptString()), input[:min(len(input), bcryptMaxPassword)])
	if errors.Is(err, bcrypt.ErrMismatchedHashAndPassword) {
		return false, nil
	}
	return err == nil, err
}

// errTooLongForBcrypt is ErrTooLong under another limit.
type errTooLongForBcrypt struct{}

func (errTooLongForBcrypt) Unwrap() error { return ErrTooLong }
func (errTooLongForBcrypt) Error() string {
	return "password: the password is longer than 72 bytes, and bcrypt would ignore the rest"
}

// hashBcrypt sets r's salt and key.
func (r *record) hashBcrypt(password string) error {
	input := r.bcryptInput(password)
	defer clear(input)
	if len(input) > bcryptMaxPassword {
		return errTooLongForBcrypt{}
	}
	hash, err := bcrypt.GenerateFromPassword(input, int(r.cost))
	if err == nil {
		tail := string(hash[len(hash)-bcryptSaltLength-bcryptDigestLength:])
		r.salt, r.key = tail[:bcryptSaltLength], tail[bcryptSaltLength:]
	}
	return err
}
