package password

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/hotpath/hotpath/internal/hashquotes"
)

const (
	maxHashLength = 2 * MaxLength // a plain hash holds the whole password
	saltAlphabet  = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
)

// A record is a stored hash, taken apart.
type record struct {
	method
	// These are decoded, except under bcrypt. A plain hash's key is the password.
	salt, key string
	hmacFirst bool   // passlib's bcrypt-sha256, version 2
	unusable  string // why no password can match
}

// String writes a record of a method that parseWritableMethod accepts.
func (r record) String() string {
	switch r.format {
	case formatDjango:
		return r.djangoString()
	case formatBcrypt:
		return r.bcryptString()
	case formatArgon2:
		return r.argon2String()
	}
	return r.method.String() + "$" + r.salt + "$" + hex.EncodeToString([]byte(r.key))
}

// foreignFormats start hashes that this package cannot verify.
var foreignFormats = []struct{ prefix, name string }{
	{"$1$", "md5-crypt"}, {"$5$", "sha256-crypt"}, {"$6$", "sha512-crypt"}, {"$y$", "yescrypt"}, {"$P$", "phpass"},
	{"$2$", "bcrypt's first version, $2$"}, {"$2x$", "bcrypt's faulty version, $2x$"}, {"crypt$", "Django's crypt"},
}

func parse(hash string, limits caps) (r record, err error) {
	if len(hash) > maxHashLength {
		return r, malformed("longer than %d bytes", maxHashLength)
	}
	if _, kind := hashquotes.Peel(hash); kind != hashquotes.None {
		return r, malformed("it has %s", kind)
	}
	for _, format := range foreignFormats {
		if strings.HasPrefix(hash, format.prefix) {
			return r, fmt.Errorf("%w: %s", ErrUnsupported, format.name)
		}
	}
	switch {
	case hash == "":
		return r, malformed("it is empty")
	case strings.HasPrefix(hash, "$2"):
		return parseBcrypt(method{format: formatBcrypt}, hash, limits)
	case strings.HasPrefix(hash, "$argon2"):
		return parseArgon2(formatArgon2, hash, limits)
	case strings.HasPrefix(hash, "$"):
		return parsePasslib(hash, limits)
	case isDjango(hash):
		return parseDjango(hash, limits)
	}
	return parseWerkzeug(hash, limits)
}

func malformed(format string, arguments ...any) error {
	return fmt.Errorf("%w: "+format, append([]any{ErrMalformed}, arguments...)...)
}

// splitFields cuts text at each $ into exactly n fields, the last a digest.
func splitFields(text string, n int, form string) ([]string, error) {
	fields := strings.SplitN(text, "$", n+1)
	switch {
	case len(fields) < n:
		return nil, malformed("truncated before the digest, or not of the form %s", form)
	case len(fields) > n:
		return nil, malformed("not of the form %s", form)
	}
	return fields, nil
}

// An encoding turns the text of a salt or digest into bytes.
type encoding struct {
	name       string
	encodedLen func(int) int
	decode     func(string) ([]byte, error)
}

var (
	hexadecimal    = encoding{"hexadecimal", hex.EncodedLen, hex.DecodeString}
	paddedBase64   = base64Encoding(base64.StdEncoding)
	unpaddedBase64 = base64Encoding(base64.RawStdEncoding)
)

func base64Encoding(e *base64.Encoding) encoding {
	return encoding{"base64", e.EncodedLen, func(text string) ([]byte, error) {
		if i := strings.IndexAny(text, "\r\n"); i >= 0 { // which the decoder would pass over
			return nil, base64.CorruptInputError(i)
		}
		return e.DecodeString(text)
	}}
}

// setKey decodes the digest. The method sets its length: taking that from the
// stored text would let a digest cut to two characters match one password in 256.
func (r *record) setKey(e encoding, text string) error {
	key, err := e.decode(text)
	switch want := e.encodedLen(r.size()); {
	case len(text) < want:
		return r.truncated(len(text), want)
	case len(text) > want:
		return r.overlong(len(text), want)
	case err != nil || len(key) != r.size():
		return malformed("the digest is not %s", e.name)
	}
	r.key = string(key)
	return nil
}

func (m method) truncated(have, want int) error {
	return malformed("truncated, as by a narrow column: the digest has %d characters and %s needs %d", have, m, want)
}

func (m method) overlong(have, want int) error {
	return malformed("the digest has %d characters and %s needs %d", have, m, want)
}

// newRecord returns a record of m with a fresh salt and a blank digest.
func newRecord(m method) record {
	r := record{method: m}
	switch {
	case m.algorithm == algorithmBcrypt: // x/crypto draws its own
		return r.blank()
	case m.format == formatArgon2:
		salt := make([]byte, 16)
		rand.Read(salt)
		r.salt = string(salt)
	case m.format == formatDjango: // which rehashes a shorter one
		r.salt = randomText(22)
	default:
		r.salt = randomText(16)
	}
	r.key = string(make([]byte, m.size()))
	return r
}

// blank returns a record that costs as much to check as r, and holds no secret.
func (r record) blank() record {
	if r.algorithm == algorithmBcrypt {
		r.salt, r.key = strings.Repeat(".", bcryptSaltLength), strings.Repeat(".", bcryptDigestLength)
	} else {
		r.salt, r.key = string(make([]byte, len(r.salt))), string(make([]byte, len(r.key)))
	}
	return r
}

func randomText(length int) string {
	text := make([]byte, 0, length)
	for len(text) < length {
		var random [32]byte
		rand.Read(random[:])
		for _, b := range random {
			// Drawing again, not wrapping round, keeps the characters equally likely.
			if i := int(b % 64); i < len(saltAlphabet) && len(text) < length {
				text = append(text, saltAlphabet[i])
			}
		}
	}
	return string(text)
}

func (r record) info() Info {
	info := Info{
		Format: string(r.format), Method: r.method.String(), Algorithm: string(r.algorithm),
		Iterations: int(r.iterations), N: int(r.n), R: int(r.r), P: int(r.p), Passes: int(r.passes), Cost: int(r.cost),
		Memory: r.memory(), SaltLength: len(r.salt), Weak: r.weak(), Unusable: r.unusable,
	}
	if r.digest != nil {
		info.Digest = r.digest.name
	}
	switch {
	case r.algorithm == algorithmHMAC && r.salt == "":
		info.Algorithm = string(algorithmDigest)
	case r.algorithm == algorithmBcrypt:
		info.SaltLength = 16
	case r.isArgon2():
		info.KeyLength = len(r.key)
	}
	return info
}
