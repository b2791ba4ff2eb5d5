package password

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// adaptedBase64 has . for +, and passlib reads either.
var adaptedBase64 = encoding{"base64", base64.RawStdEncoding.EncodedLen, func(text string) ([]byte, error) {
	return unpaddedBase64.decode(strings.ReplaceAll(text, ".", "+"))
}}

var (
	passlibDigests      = map[string]*digest{"pbkdf2": digestSHA1, "pbkdf2-sha256": digestSHA256, "pbkdf2-sha512": digestSHA512}
	passlibScryptCosts  = regexp.MustCompile(`^ln=(\d+),r=(\d+),p=(\d+)$`)
	passlibBcryptOption = regexp.MustCompile(`^(?:(v=2,t=2b,r=)|2[ab],)([1-9]\d?)$`)
)

func parsePasslib(hash string, limits caps) (r record, err error) {
	r.format = formatPasslib
	name, rest, _ := strings.Cut(hash[1:], "$")
	if name == "7" {
		return parseCryptScrypt(rest, limits)
	}
	if r.digest = passlibDigests[name]; r.digest == nil && name != "scrypt" && name != "bcrypt-sha256" {
		return r, errUnknownMethod
	}
	fields, err := splitFields(rest, 3, "$"+name+"$cost$salt$digest")
	if err != nil {
		return r, err
	}
	e := adaptedBase64
	switch name {
	case "bcrypt-sha256":
		return parsePasslibBcrypt(fields, limits)
	case "scrypt":
		e = unpaddedBase64
		r.method, err = parsePasslibScryptCosts(fields[0], limits)
	default:
		if r.algorithm = algorithmPBKDF2; strings.HasPrefix(fields[0], "0") {
			return r, malformed("the iteration count starts with 0, which passlib refuses")
		}
		r.method, err = r.withCosts(limits, fields[0])
	}
	if err != nil {
		return r, err
	}
	salt, err := e.decode(fields[1])
	if err != nil {
		return r, malformed("the salt is not base64")
	}
	r.salt = string(salt)
	err = r.setKey(e, fields[2])
	return r, err
}

func parsePasslibScryptCosts(text string, limits caps) (method, error) {
	match := passlibScryptCosts.FindStringSubmatch(text)
	if match == nil {
		return method{}, malformed("scrypt's costs are not of the form ln=16,r=8,p=1")
	}
	var costs [3]int64
	for i, name := range []string{"scrypt's ln", "scrypt's r", "scrypt's p"} {
		var err error
		if costs[i], err = parseCount(name, match[1+i]); err != nil {
			return method{}, err
		}
	}
	return passlibScrypt(costs[0], costs[1], costs[2], limits)
}

func passlibScrypt(logN, r, p int64, limits caps) (method, error) {
	switch {
	case r < 1 || p < 1:
		return method{}, malformed("scrypt's r and p must be positive")
	case logN > 30:
		return method{}, fmt.Errorf("%w: scrypt's N is beyond any machine", ErrTooCostly)
	}
	m := method{format: formatPasslib, algorithm: algorithmScrypt, n: 1 << logN, r: r, p: p}
	return m, m.check(limits)
}

func parsePasslibBcrypt(fields []string, limits caps) (record, error) {
	match := passlibBcryptOption.FindStringSubmatch(fields[0])
	if match == nil || len(fields[1]) != bcryptSaltLength {
		return record{}, malformed("not of the form $bcrypt-sha256$v=2,t=2b,r=cost$salt$digest")
	}
	r, err := newBcryptRecord(method{format: formatPasslib, digest: digestSHA256}, match[2], fields[1]+fields[2], limits)
	r.hmacFirst = match[1] != ""
	return r, err
}

// cryptAlphabet is crypt(3)'s base64, which puts the low bits first.
const cryptAlphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

var cryptBase64 = encoding{"base64", base64.RawStdEncoding.EncodedLen, func(text string) (data []byte, err error) {
	for group := range slices.Chunk([]byte(text), 4) {
		bits := cryptNumber(string(group))
		if bits < 0 {
			return nil, base64.CorruptInputError(0)
		}
		for i := range len(group) - 1 {
			data = append(data, byte(bits>>(8*i)&0xff))
		}
	}
	return data, nil
}}

// cryptNumber returns a negative number if text is not in the alphabet.
func cryptNumber(text string) (n int64) {
	for i := range len(text) {
		n |= int64(strings.IndexByte(cryptAlphabet, text[i])) << (6 * i)
	}
	return n
}

// parseCryptScrypt reads what follows $7$: one character of log N, five each of
// r and p, the salt as text, $ and the digest.
func parseCryptScrypt(text string, limits caps) (r record, err error) {
	const form = "$7$costs+salt$digest"
	fields, err := splitFields(text, 2, form)
	if err != nil {
		return r, err
	}
	head := fields[0]
	if len(head) < 11 || strings.Trim(head[:11], cryptAlphabet) != "" {
		return r, malformed("not of the form %s", form)
	}
	if r.method, err = passlibScrypt(cryptNumber(head[:1]), cryptNumber(head[1:6]), cryptNumber(head[6:11]), limits); err != nil {
		return r, err
	}
	r.salt = head[11:]
	err = r.setKey(cryptBase64, fields[1])
	return r, err
}
