package password

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/crypto/argon2"
)

const (
	minArgon2Salt = 8
	// The length of the digest is an input to argon2, so one that was cut short
	// matches no password but by chance. This keeps that chance at 2^-96.
	minArgon2Key = 12
)

var (
	argon2Costs = regexp.MustCompile(`^m=([1-9]\d*),t=([1-9]\d*),p=([1-9]\d*)$`)
	// The reference decoder refuses bits left over, and a cut usually leaves some.
	strictBase64 = base64Encoding(base64.RawStdEncoding.Strict())
)

// parseArgon2 reads a string in the Password Hashing Competition's format.
func parseArgon2(f format, text string, limits caps) (r record, err error) {
	const form = "$argon2id$v=19$m=KiB,t=passes,p=lanes$salt$digest"
	name, rest, _ := strings.Cut(text[1:], "$")
	r.format, r.algorithm = f, algorithm(name)
	switch {
	case name == "argon2d":
		return r, fmt.Errorf("%w: argon2d", ErrUnsupported)
	case r.isArgon2() && (strings.HasPrefix(rest, "v=16$") || strings.HasPrefix(rest, "m=")):
		return r, fmt.Errorf("%w: argon2 version 1.0 (v=16)", ErrUnsupported)
	}
	fields, err := splitFields(rest, 4, form)
	if err != nil {
		return r, err
	}
	costs := argon2Costs.FindStringSubmatch(fields[1])
	if !r.isArgon2() || fields[0] != "v=19" || costs == nil {
		return r, malformed("not of the form %s", form)
	}
	if r.method, err = r.withCosts(limits, costs[1:]...); err != nil {
		return r, err
	}
	salt, err := strictBase64.decode(fields[2])
	if err != nil || len(salt) < minArgon2Salt {
		return r, malformed("the salt is not base64 of %d bytes or more", minArgon2Salt)
	}
	key, err := strictBase64.decode(fields[3])
	if err != nil || len(key) < minArgon2Key {
		if usual := strictBase64.encodedLen(r.size()); len(fields[3]) < usual {
			return r, malformed("truncated, as by a narrow column: the digest has %d characters, and argon2's usually has %d", len(fields[3]), usual)
		}
		return r, malformed("the digest is truncated or is not base64")
	}
	r.salt, r.key = string(salt), string(key)
	return r, nil
}

func (r record) argon2String() string {
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$%s$v=19$m=%d,t=%d,p=%d$%s$%s", r.algorithm, r.kib, r.passes, r.p, encode([]byte(r.salt)), encode([]byte(r.key)))
}

func (r record) deriveArgon2(password []byte) []byte {
	derive := argon2.IDKey
	if r.algorithm == algorithmArgon2i {
		derive = argon2.Key
	}
	return derive(password, []byte(r.salt), uint32(r.passes), uint32(r.kib), uint8(r.p), uint32(len(r.key))) //nolint:gosec // method.check bounds them.
}
