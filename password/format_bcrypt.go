package password

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// bcryptFormat is $2b$cost$salt+digest. Versions 2a and 2y are the same function
// as 2b for passwords of up to 72 bytes.
var bcryptFormat = &format{
	name:    "bcrypt",
	prehash: prehashBcrypt,
	encode:  encodeBcrypt,
	newSalt: func() string { return randomText(bcryptSaltLength) },
}

func parseBcrypt(hash string, limits caps) (record, error) {
	return parseBcryptIn(bcryptFormat, bcryptAlgorithm{}, hash, limits)
}

// parseBcryptIn reads a bcrypt string that is all or part of a hash in format f.
func parseBcryptIn(f *format, a bcryptAlgorithm, text string, limits caps) (record, error) {
	const form = "$2b$cost$salt+digest"
	fields, err := splitFields(text, 4, form)
	if err != nil {
		return record{}, err
	}
	version, cost := fields[1], fields[2]
	if fields[0] != "" || version != "2a" && version != "2b" && version != "2y" || len(cost) != 2 || strings.Trim(cost, "0123456789") != "" {
		return record{}, malformed("not of the form %s", form)
	}
	m, err := parseCosts(f, a, limits, cost)
	if err != nil {
		return record{}, err
	}
	return newBcryptRecord(m, fields[3])
}

func newBcryptRecord(m method, saltAndDigest string) (record, error) {
	if have := len(saltAndDigest) - bcryptSaltLength; have != bcryptDigestLength {
		return record{}, m.wrongDigestLength(max(have, 0), bcryptDigestLength)
	}
	if strings.Trim(saltAndDigest, cryptAlphabet) != "" {
		return record{}, malformed("the salt or digest is not base64")
	}
	return record{method: m, salt: saltAndDigest[:bcryptSaltLength], key: saltAndDigest[bcryptSaltLength:]}, nil
}

func encodeBcrypt(r record) string {
	return fmt.Sprintf("$2b$%02d$%s%s", r.algorithm.(bcryptAlgorithm).cost, r.salt, r.key)
}

func prehashBcrypt(c *Config, _ algorithm, password string) string {
	if c.FlaskBcryptLongPasswords {
		sum := sha256.Sum256([]byte(password))
		return hex.EncodeToString(sum[:])
	}
	if text, applied := c.FlaskSecurity.hmac("bcrypt", password); applied {
		return text[:bcryptMaxPassword]
	}
	return password
}
