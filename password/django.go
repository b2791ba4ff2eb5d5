package password

import (
	"crypto/md5" //nolint:gosec // Only for its size.
	"encoding/base64"
	"fmt"
	"strings"
)

// isDjango leaves md5$salt$hex and sha1$salt$hex to parseWerkzeug.
func isDjango(hash string) bool {
	name, rest, _ := strings.Cut(hash, "$")
	switch name {
	case "pbkdf2_sha256", "pbkdf2_sha1", "argon2", "bcrypt", "bcrypt_sha256":
		return true
	case "scrypt": // werkzeug reads, but never writes, scrypt$salt$digest
		n, tail, _ := strings.Cut(rest, "$")
		return strings.Contains(tail, "$") || strings.Trim(n, "0123456789") == "" && len(tail) != 128
	}
	return hash[0] == '!' || len(hash) == 2*md5.Size && strings.Trim(hash, "0123456789abcdefABCDEF") == ""
}

func parseDjango(hash string, limits caps) (r record, err error) {
	r.format = formatDjango
	name, rest, _ := strings.Cut(hash, "$")
	var fields, costs []string
	switch name {
	case "argon2":
		return parseArgon2(formatDjango, "$"+rest, limits)
	case "bcrypt":
		return parseBcrypt(r.method, rest, limits)
	case "bcrypt_sha256":
		r.digest = digestSHA256
		return parseBcrypt(r.method, rest, limits)
	case "pbkdf2_sha256", "pbkdf2_sha1":
		r.algorithm, r.digest = algorithmPBKDF2, findDigest(strings.TrimPrefix(name, "pbkdf2_"))
		if fields, err = splitFields(rest, 3, name+"$iterations$salt$digest"); err != nil {
			return r, err
		}
		costs = fields[:1]
	case "scrypt":
		r.algorithm = algorithmScrypt
		if fields, err = splitFields(rest, 5, "scrypt$N$salt$r$p$digest"); err != nil {
			return r, err
		}
		costs = []string{fields[0], fields[2], fields[3]}
	default:
		return parseDjangoUnnamed(hash)
	}
	if r.method, err = r.withCosts(limits, costs...); err != nil {
		return r, err
	}
	if r.salt = fields[1]; r.salt == "" {
		return r, malformed("the salt is empty, which Django refuses")
	}
	if err = r.setKey(paddedBase64, fields[len(fields)-1]); err == nil && r.djangoString() != hash {
		r.unusable = "a number or the digest is not spelled as Django writes it, and Django compares the whole text"
	}
	return r, err
}

// parseDjangoUnnamed reads the mark of a user with no password, or bare MD5.
func parseDjangoUnnamed(hash string) (r record, err error) {
	if r.format = formatDjango; hash[0] == '!' {
		r.algorithm, r.unusable = algorithmNone, "the user has no password: the hash starts with Django's mark for that, !"
		return r, nil
	}
	r.algorithm, r.digest = algorithmDigest, digestMD5
	err = r.setHexKey(hash)
	return r, err
}

func (r record) djangoString() string {
	switch key := base64.StdEncoding.EncodeToString([]byte(r.key)); r.algorithm {
	case algorithmPBKDF2:
		return fmt.Sprintf("%s$%d$%s$%s", r.scheme(), r.iterations, r.salt, key)
	case algorithmScrypt:
		return fmt.Sprintf("scrypt$%d$%s$%d$%d$%s", r.n, r.salt, r.r, r.p, key)
	case algorithmBcrypt:
		return r.scheme() + "$" + r.bcryptString()
	}
	return "argon2" + r.argon2String()
}
