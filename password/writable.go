package password

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// writableDefaults are the methods that can be written, other than werkzeug's,
// at the costs of Django 5.2, bcrypt 4.0 and argon2-cffi 25.1.
var writableDefaults = []method{
	{format: formatDjango, algorithm: algorithmPBKDF2, digest: digestSHA256, iterations: 1_000_000},
	{format: formatDjango, algorithm: algorithmPBKDF2, digest: digestSHA1, iterations: 1_000_000},
	{format: formatDjango, algorithm: algorithmScrypt, n: 16384, r: 8, p: 5},
	{format: formatDjango, algorithm: algorithmArgon2id, kib: 102400, passes: 2, p: 8},
	{format: formatDjango, algorithm: algorithmBcrypt, cost: 12},
	{format: formatDjango, algorithm: algorithmBcrypt, digest: digestSHA256, cost: 12},
	{format: formatBcrypt, algorithm: algorithmBcrypt, cost: 12},
	{format: formatArgon2, algorithm: algorithmArgon2id, kib: 65536, passes: 3, p: 4},
}

// djangoAllowance is OpenSSL's default limit on scrypt's memory, which Django keeps.
const djangoAllowance = 32 << 20

// parseWritableMethod parses Config.Method. Unlike a stored hash, it may leave
// the costs to their defaults.
func parseWritableMethod(text string, limits caps) (method, error) {
	m, err := parseAnyMethod(text, limits)
	switch {
	case err != nil:
		return m, err
	case m.weak():
		return m, fmt.Errorf("%w: %s is too weak to write; use scrypt or pbkdf2", ErrUnsupported, m)
	case m.iterations > math.MaxInt32, m.format == formatWerkzeug && m.werkzeugAllowance() > math.MaxInt32:
		return m, fmt.Errorf("%w: Python's hashlib cannot verify %s", ErrTooCostly, m)
	case m.format == formatDjango && m.algorithm == algorithmScrypt && m.memory() > djangoAllowance:
		return m, fmt.Errorf("%w: Django cannot verify %s, which needs over 32 MiB; raise p instead of N", ErrTooCostly, m)
	}
	return m, nil
}

func parseAnyMethod(text string, limits caps) (method, error) {
	switch {
	case text == "django":
		text += ":pbkdf2_sha256"
	case text == "pbkdf2":
		text += ":sha256:1000000"
	case strings.HasPrefix(text, "pbkdf2:") && strings.Count(text, ":") == 1:
		text += ":1000000"
	}
	names := []string{"scrypt", "pbkdf2"}
	for _, m := range writableDefaults {
		name := m.scheme()
		if m.format == formatDjango {
			name = "django:" + name
		}
		names = append(names, name)
		if text == name {
			return m, m.check(limits)
		}
		if costs, found := strings.CutPrefix(text, name+":"); found {
			if strings.Count(costs, ":")+1 != len(m.parameters()) {
				return m, malformed("%s takes all its numbers, as in %s, or none", name, m)
			}
			return m.withCosts(limits, strings.Split(costs, ":")...)
		}
	}
	m, err := parseWerkzeugMethod(text, limits)
	if errors.Is(err, errUnknownMethod) {
		err = fmt.Errorf("%w: the methods that can be written are %s", ErrUnsupported, strings.Join(names, ", "))
	}
	return m, err
}
