package password

import (
	"encoding/hex"
	"math"
	"slices"
	"strings"
)

// werkzeugFormat is method$salt$digest, which werkzeug and so Flask write. The
// salt is text, and is never decoded.
var werkzeugFormat = &format{
	name:       "werkzeug",
	methodName: func(a algorithm) string { return strings.Replace(scheme(a), "pbkdf2_", "pbkdf2:", 1) },
	validate:   validateWerkzeug,
	encode: func(r record) string {
		return r.method.String() + "$" + r.salt + "$" + hex.EncodeToString([]byte(r.key))
	},
	newSalt:       func() string { return randomText(16) },
	checkWritable: checkWerkzeugWritable,
}

func parseWerkzeug(hash string, limits caps) (r record, err error) {
	fields := strings.SplitN(hash, "$", 3)
	if len(fields) < 3 {
		if m, err := parseWerkzeugMethod(fields[0], noCaps); err == nil && !m.algorithm.traits().weak {
			return r, malformed("truncated before the digest, which for %s has %d characters", m, hex.EncodedLen(m.algorithm.traits().keyLength))
		}
		return r, malformed("not of the form method$salt$digest")
	}
	if r.method, err = parseWerkzeugMethod(fields[0], limits); err != nil {
		return r, err
	}
	r.salt = fields[1]
	switch a := r.algorithm.(type) {
	case plainAlgorithm:
		r.key = fields[2]
		return r, nil
	case hmacAlgorithm:
		// The length of the salt is the only sign that Django wrote the hash.
		if a.sharedWithDjango() && (len(r.salt) == 12 || len(r.salt) == 22) {
			r.format = djangoFormat
		}
	}
	err = r.setHexKey(fields[2])
	return r, err
}

// parseWerkzeugMethod reads the first field of a stored hash.
func parseWerkzeugMethod(field string, limits caps) (method, error) {
	switch field {
	case "plain":
		return method{werkzeugFormat, plainAlgorithm{}}, nil
	case "scrypt":
		field = DefaultMethod
	}
	parts := strings.Split(field, ":")
	switch name, arguments := parts[0], parts[1:]; {
	case name == "scrypt" && len(arguments) != 3:
		return method{}, malformed("scrypt takes three arguments, as in %s", DefaultMethod)
	case name == "scrypt":
		return parseCosts(werkzeugFormat, hashlibScrypt, limits, arguments...)
	case name == "pbkdf2" && len(arguments) > 2:
		return method{}, malformed("pbkdf2 takes two arguments, as in pbkdf2:sha256:1000000")
	case name == "pbkdf2" && (len(arguments) < 2 || arguments[1] == "" || arguments[1] == "0"):
		return method{}, malformed("the iteration count is missing, and its default depends on the werkzeug version")
	case name == "pbkdf2":
		d := findDigest(arguments[0])
		if d == nil {
			return method{}, unsupported("pbkdf2 with the hash function %.20q", arguments[0])
		}
		return parseCosts(werkzeugFormat, pbkdf2Algorithm{digest: d}, limits, arguments[1])
	case slices.Contains(unsupportedDigests, strings.ToLower(name)):
		return method{}, unsupported("the hash function %s", name)
	default: // werkzeug 2.3 ignores any arguments after the name of a hash function
		d := findDigest(name)
		if d == nil {
			return method{}, errUnknownMethod
		}
		return method{werkzeugFormat, hmacAlgorithm{digest: d}}, nil
	}
}

// withWerkzeugDefaults completes a PBKDF2 method as werkzeug 3.1 does for a new hash.
func withWerkzeugDefaults(text string) string {
	if text == "pbkdf2" {
		text += ":sha256"
	}
	if strings.HasPrefix(text, "pbkdf2:") && strings.Count(text, ":") == 1 {
		text += ":1000000"
	}
	return text
}

// werkzeugScryptMemory is the memory limit that werkzeug passes to OpenSSL's scrypt.
func werkzeugScryptMemory(a scryptAlgorithm) int64 { return 132 * a.n * a.r * a.p }

func validateWerkzeug(m method) error {
	if err := checkOpenSSLScrypt(m); err != nil {
		return err
	}
	if a, ok := m.algorithm.(scryptAlgorithm); ok && a.memory() > werkzeugScryptMemory(a) {
		return malformed("werkzeug refuses %s, because its N is too small for its p", m)
	}
	return nil
}

func checkWerkzeugWritable(m method) error {
	if a, ok := m.algorithm.(scryptAlgorithm); ok && werkzeugScryptMemory(a) > math.MaxInt32 {
		return tooCostly("Python's hashlib cannot verify %s", m)
	}
	return checkHashlibIterations(m)
}
