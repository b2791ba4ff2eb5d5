package password

import (
	"fmt"
	"slices"
	"strings"
)

var errUnknownMethod = fmt.Errorf("%w: the method is none of werkzeug's, Django's or passlib's that this package knows", ErrUnsupported)

// parseWerkzeug reads method$salt$digest. The salt is text, never decoded.
func parseWerkzeug(hash string, limits caps) (r record, err error) {
	fields := strings.SplitN(hash, "$", 3)
	if len(fields) < 3 {
		if m, err := parseWerkzeugMethod(fields[0], noCaps); err == nil && !m.weak() {
			return r, malformed("truncated before the digest, which for %s has %d characters", m, 2*m.size())
		}
		return r, malformed("not of the form method$salt$digest")
	}
	if r.method, err = parseWerkzeugMethod(fields[0], limits); err != nil {
		return r, err
	}
	if r.salt = fields[1]; r.algorithm == algorithmPlain {
		r.key = fields[2]
		return r, nil
	}
	// Django writes these two as well, and only its longer salts hint at that.
	if r.algorithm == algorithmHMAC && r.sharedWithDjango() && (len(r.salt) == 12 || len(r.salt) == 22) {
		r.format = formatDjango
	}
	err = r.setHexKey(fields[2])
	return r, err
}

func (m method) sharedWithDjango() bool { return m.digest == digestMD5 || m.digest == digestSHA1 }

func (r *record) setHexKey(text string) error {
	if text != strings.ToLower(text) {
		r.unusable = fmt.Sprintf("the digest has upper-case letters, and %s compares it as lower-case text", r.format)
	}
	return r.setKey(hexadecimal, text)
}

func parseWerkzeugMethod(field string, limits caps) (method, error) {
	m := method{format: formatWerkzeug}
	if field == "plain" {
		m.algorithm = algorithmPlain
		return m, nil
	}
	if field == "scrypt" {
		field = DefaultMethod
	}
	parts := strings.Split(field, ":")
	switch name, arguments := parts[0], parts[1:]; {
	case name == "scrypt" && len(arguments) != 3:
		return m, malformed("scrypt takes three arguments, as in %s", DefaultMethod)
	case name == "scrypt":
		m.algorithm = algorithmScrypt
		return m.withCosts(limits, arguments...)
	case name == "pbkdf2" && len(arguments) > 2:
		return m, malformed("pbkdf2 takes two arguments, as in pbkdf2:sha256:1000000")
	case name == "pbkdf2" && (len(arguments) < 2 || arguments[1] == "" || arguments[1] == "0"):
		return m, malformed("no iteration count, and the default depended on the werkzeug version")
	case name == "pbkdf2":
		if m.algorithm, m.digest = algorithmPBKDF2, findDigest(arguments[0]); m.digest == nil {
			return m, fmt.Errorf("%w: pbkdf2 with the hash function %.20q", ErrUnsupported, arguments[0])
		}
		return m.withCosts(limits, arguments[1])
	case slices.Contains(unsupportedDigests, strings.ToLower(name)):
		return m, fmt.Errorf("%w: the hash function %s", ErrUnsupported, name)
	default: // werkzeug 2.3 ignores arguments after a bare hash name
		if m.algorithm, m.digest = algorithmHMAC, findDigest(name); m.digest == nil {
			return m, errUnknownMethod
		}
		return m, nil
	}
}

// werkzeugAllowance is the memory limit that werkzeug gives OpenSSL's scrypt.
func (m method) werkzeugAllowance() int64 { return 132 * m.n * m.r * m.p }
