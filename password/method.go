package password

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type algorithm string

const (
	algorithmPBKDF2 algorithm = "pbkdf2"
	algorithmScrypt algorithm = "scrypt"
	algorithmHMAC   algorithm = "hmac"
	algorithmPlain  algorithm = "plain"
)

const scryptSize = 64

// A method is an algorithm and its cost: a werkzeug hash up to the first $.
type method struct {
	algorithm  algorithm
	digest     *digest // PBKDF2 and HMAC
	iterations int64   // PBKDF2
	n, r, p    int64   // scrypt
}

func (m method) String() string {
	switch m.algorithm {
	case algorithmPBKDF2:
		return fmt.Sprintf("pbkdf2:%s:%d", m.digest.name, m.iterations)
	case algorithmScrypt:
		return fmt.Sprintf("scrypt:%d:%d:%d", m.n, m.r, m.p)
	case algorithmHMAC:
		return m.digest.name
	default:
		return string(m.algorithm)
	}
}

func (m method) weak() bool { return m.algorithm != algorithmPBKDF2 && m.algorithm != algorithmScrypt }

// size is the length of the method's output in bytes. Plain has none.
func (m method) size() int {
	if m.algorithm == algorithmScrypt {
		return scryptSize
	}
	return m.digest.size
}

// memory counts scrypt's table, its p blocks and two blocks of scratch.
func (m method) memory() int64 { return 128 * m.r * (m.n + m.p + 2) }

// scryptWork has a floor on N because the PBKDF2 around the mixing costs in
// proportion to r*p, however small N is.
func (m method) scryptWork() int64 { return max(m.n, 1024) * m.r * m.p }

// covers reports whether m is target, or the same algorithm at a higher cost.
func (m method) covers(target method) bool {
	return m.algorithm == target.algorithm && m.digest == target.digest &&
		m.iterations >= target.iterations && m.n*m.r >= target.n*target.r && m.n*m.r*m.p >= target.n*target.r*target.p
}

func parseMethod(field string, limits caps) (method, error) {
	if field == "plain" {
		return method{algorithm: algorithmPlain}, nil
	}
	if field == "scrypt" {
		field = DefaultMethod
	}
	parts := strings.Split(field, ":")
	switch name, arguments := parts[0], parts[1:]; name {
	case "pbkdf2":
		return parsePBKDF2(arguments, limits)
	case "scrypt":
		return parseScrypt(arguments, limits)
	default: // werkzeug 2.3 ignores arguments after a bare hash name
		if d := findDigest(name); d != nil {
			return method{algorithm: algorithmHMAC, digest: d}, nil
		}
		if slices.Contains(unsupportedDigests, strings.ToLower(name)) {
			return method{}, fmt.Errorf("%w: the hash function %s", ErrUnsupported, name)
		}
		return method{}, fmt.Errorf("%w: the method is not pbkdf2, scrypt, plain or a hash name", ErrUnsupported)
	}
}

func parsePBKDF2(arguments []string, limits caps) (m method, err error) {
	if len(arguments) > 2 {
		return m, fmt.Errorf("%w: pbkdf2 takes two arguments, as in pbkdf2:sha256:1000000", ErrMalformed)
	}
	if len(arguments) < 2 || arguments[1] == "" || arguments[1] == "0" {
		return m, fmt.Errorf("%w: no iteration count, and the default depended on the werkzeug version", ErrMalformed)
	}
	m = method{algorithm: algorithmPBKDF2, digest: findDigest(arguments[0])}
	if m.digest == nil {
		return m, fmt.Errorf("%w: pbkdf2 with the hash function %.20q", ErrUnsupported, arguments[0])
	}
	if m.iterations, err = parseCount("the iteration count", arguments[1]); err != nil {
		return m, err
	}
	return m, limits.check(m)
}

func parseScrypt(arguments []string, limits caps) (m method, err error) {
	if len(arguments) != 3 {
		return m, fmt.Errorf("%w: scrypt takes three arguments, as in %s", ErrMalformed, DefaultMethod)
	}
	m.algorithm = algorithmScrypt
	for i, parameter := range []*int64{&m.n, &m.r, &m.p} {
		if *parameter, err = parseCount("scrypt's "+"Nrp"[i:i+1], arguments[i]); err != nil {
			return m, err
		}
	}
	if m.n < 2 || m.n&(m.n-1) != 0 {
		return m, fmt.Errorf("%w: scrypt's N must be a power of two above 1", ErrMalformed)
	}
	// Past this the sums here and in the caps would overflow.
	if float64(m.n)*float64(m.r)*float64(m.p) > 1<<50 {
		return m, fmt.Errorf("%w: %s is beyond any machine", ErrTooCostly, m)
	}
	if err := limits.check(m); err != nil {
		return m, err
	}
	if m.r < 4 && m.n >= 1<<(16*m.r) { // RFC 7914, 2
		return m, fmt.Errorf("%w: scrypt's N must be below %d when r is %d", ErrMalformed, int64(1)<<(16*m.r), m.r)
	}
	if m.memory() > m.werkzeugAllowance() {
		return m, fmt.Errorf("%w: werkzeug refuses %s, whose N is too small for its p", ErrMalformed, m)
	}
	return m, nil
}

// werkzeugAllowance is the memory limit that werkzeug gives OpenSSL's scrypt.
func (m method) werkzeugAllowance() int64 { return 132 * m.n * m.r * m.p }

// pythonInt matches the unsigned ASCII numbers that Python's int accepts.
var pythonInt = regexp.MustCompile(`^[\s\v]*\+?(\d+(?:_\d+)*)[\s\v]*$`)

func parseCount(what, text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 0)
	if err != nil {
		if match := pythonInt.FindStringSubmatch(text); match != nil {
			n, err = strconv.ParseInt(strings.ReplaceAll(match[1], "_", ""), 10, 0)
			if errors.Is(err, strconv.ErrRange) {
				return 0, fmt.Errorf("%w: %s is beyond any machine", ErrTooCostly, what)
			}
		}
	}
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%w: %s is not a positive number", ErrMalformed, what)
	}
	return n, nil
}

// parseWritableMethod parses Config.Method. Unlike a stored hash, it may leave
// PBKDF2's parameters to werkzeug 3.1's defaults.
func parseWritableMethod(field string, limits caps) (method, error) {
	if field == "pbkdf2" {
		field += ":sha256"
	}
	if strings.HasPrefix(field, "pbkdf2:") && strings.Count(field, ":") == 1 {
		field += ":1000000"
	}
	m, err := parseMethod(field, limits)
	switch {
	case err != nil:
		return m, err
	case m.weak():
		return m, fmt.Errorf("%w: %s is too weak to write; use scrypt or pbkdf2", ErrUnsupported, m)
	case max(m.iterations, m.werkzeugAllowance()) > math.MaxInt32:
		return m, fmt.Errorf("%w: Python's hashlib cannot verify %s", ErrTooCostly, m)
	}
	return m, nil
}
