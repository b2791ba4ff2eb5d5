package password

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A format is a way to write a hash down, named for the package that set it.
type format string

const (
	formatWerkzeug format = "werkzeug"
	formatDjango   format = "django"
	formatPasslib  format = "passlib"
	formatBcrypt   format = "bcrypt"
	formatArgon2   format = "argon2"
)

type algorithm string

const (
	algorithmPBKDF2   algorithm = "pbkdf2"
	algorithmScrypt   algorithm = "scrypt"
	algorithmBcrypt   algorithm = "bcrypt"
	algorithmArgon2id algorithm = "argon2id"
	algorithmArgon2i  algorithm = "argon2i"
	algorithmHMAC     algorithm = "hmac"
	algorithmDigest   algorithm = "digest"
	algorithmPlain    algorithm = "plain"
	algorithmNone     algorithm = "none" // the user has no password
)

// A method is a format, an algorithm and its cost.
type method struct {
	format     format
	algorithm  algorithm
	digest     *digest // under bcrypt, what the password goes through first
	iterations int64   // PBKDF2
	n, r       int64   // scrypt
	p          int64   // scrypt and argon2
	kib        int64   // argon2
	passes     int64   // argon2
	cost       int64   // bcrypt
}

// scheme is the name of the method within its format, without the cost.
func (m method) scheme() string {
	switch {
	case m.algorithm == algorithmHMAC, m.algorithm == algorithmDigest:
		return m.digest.name
	case m.format == formatDjango && m.algorithm == algorithmArgon2id:
		return "argon2"
	case m.digest == nil:
		return string(m.algorithm)
	case m.format == formatWerkzeug:
		return string(m.algorithm) + ":" + m.digest.name
	}
	return string(m.algorithm) + "_" + m.digest.name
}

// parameters lists the costs in the order that String has them.
func (m *method) parameters() []*int64 {
	switch m.algorithm {
	case algorithmPBKDF2:
		return []*int64{&m.iterations}
	case algorithmScrypt:
		return []*int64{&m.n, &m.r, &m.p}
	case algorithmBcrypt:
		return []*int64{&m.cost}
	case algorithmArgon2id, algorithmArgon2i:
		return []*int64{&m.kib, &m.passes, &m.p}
	}
	return nil
}

var parameterNames = map[algorithm][]string{
	algorithmPBKDF2:   {"the iteration count"},
	algorithmScrypt:   {"scrypt's N", "scrypt's r", "scrypt's p"},
	algorithmBcrypt:   {"bcrypt's cost"},
	algorithmArgon2id: {"argon2's m", "argon2's t", "argon2's p"},
	algorithmArgon2i:  {"argon2's m", "argon2's t", "argon2's p"},
}

// String spells m as Config.Method does.
func (m method) String() string {
	text := m.scheme()
	if m.format == formatDjango || m.format == formatPasslib {
		text = string(m.format) + ":" + text
	}
	for _, parameter := range m.parameters() {
		text += ":" + strconv.FormatInt(*parameter, 10)
	}
	return text
}

func (m method) weak() bool {
	return m.algorithm == algorithmHMAC || m.algorithm == algorithmDigest || m.algorithm == algorithmPlain
}

func (m method) isArgon2() bool {
	return m.algorithm == algorithmArgon2id || m.algorithm == algorithmArgon2i
}

// size is the length of the method's output in bytes. An argon2 hash may state
// another, and bcrypt's output is kept as text.
func (m method) size() int {
	switch {
	case m.algorithm == algorithmBcrypt:
		return bcryptDigestLength
	case m.isArgon2(), m.algorithm == algorithmScrypt && m.format == formatPasslib:
		return sha256.Size
	case m.algorithm == algorithmScrypt:
		return 2 * sha256.Size
	}
	return m.digest.size
}

// memory counts argon2's blocks, or scrypt's table, its p blocks and two blocks
// of scratch.
func (m method) memory() int64 { return m.kib<<10 + 128*m.r*(m.n+m.p+2) }

// scryptWork has a floor on N because the PBKDF2 around the mixing costs in
// proportion to r*p, however small N is.
func (m method) scryptWork() int64 { return max(m.n, 1024) * m.r * m.p }

// argon2Work has a floor on memory because each pass starts 4p goroutines.
func (m method) argon2Work() int64 { return max(m.kib, 1024) * m.passes }

// covers reports whether m is target, or the same scheme at a higher cost.
func (m method) covers(target method) bool {
	return m.format == target.format && m.algorithm == target.algorithm && m.digest == target.digest &&
		m.iterations >= target.iterations && m.cost >= target.cost &&
		m.n*m.r >= target.n*target.r && m.n*m.r*m.p >= target.n*target.r*target.p &&
		m.kib >= target.kib && m.kib*m.passes >= target.kib*target.passes
}

// withCosts parses one text for each of m's parameters, and checks the whole.
func (m method) withCosts(limits caps, texts ...string) (_ method, err error) {
	names, parameters := parameterNames[m.algorithm], m.parameters()
	for i, text := range texts {
		if *parameters[i], err = parseCount(names[i], text); err != nil {
			return m, err
		}
	}
	return m, m.check(limits)
}

// check fails if the costs are ones that the algorithm or limits forbid.
func (m method) check(limits caps) error {
	switch {
	case m.algorithm == algorithmScrypt && (m.n < 2 || m.n&(m.n-1) != 0):
		return malformed("scrypt's N must be a power of two above 1")
	case m.algorithm == algorithmBcrypt && (m.cost < 4 || m.cost > 31):
		return malformed("bcrypt's cost must be from 4 to 31")
	// Past this the sums here and in the caps would overflow.
	case float64(m.n)*float64(m.r)*float64(m.p) > 1<<50, max(m.kib, m.passes) >= 1<<31:
		return fmt.Errorf("%w: %s is beyond any machine", ErrTooCostly, m)
	case m.isArgon2() && m.kib/8 < m.p:
		return malformed("argon2's m must be at least 8 times its p")
	case m.isArgon2() && m.p > 255:
		return fmt.Errorf("%w: argon2 with p above 255", ErrUnsupported)
	}
	if err := limits.check(m); err != nil || m.algorithm != algorithmScrypt {
		return err
	}
	switch {
	case m.format != formatPasslib && m.r < 4 && m.n >= 1<<(16*m.r): // RFC 7914, 2, which OpenSSL enforces
		return malformed("scrypt's N must be below %d when r is %d", int64(1)<<(16*m.r), m.r)
	case m.format == formatWerkzeug && m.memory() > m.werkzeugAllowance():
		return malformed("werkzeug refuses %s, whose N is too small for its p", m)
	}
	return nil
}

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
		return 0, malformed("%s is not a positive number", what)
	}
	return n, nil
}
