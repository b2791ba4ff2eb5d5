package password

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"strings"
)

// A record is a parsed hash.
type record struct {
	method
	salt, key string // decoded, unless the algorithm says otherwise
	unusable  string // if not empty, the reason why no password can match
}

// newRecord returns a record of the writable method m, with a random salt and a
// blank key.
func newRecord(m method) record {
	return record{method: m, salt: m.format.newSalt(), key: blankText(m.algorithm.traits().keyLength)}
}

// String returns the stored form of r, whose method must be writable.
func (r record) String() string { return r.format.encode(r) }

// blank returns a record that takes as long to verify as r, and holds no secret.
func (r record) blank() record {
	r.salt, r.key = blankText(len(r.salt)), blankText(len(r.key))
	return r
}

// blankText uses a character that is also valid in a salt or key that is kept as base64.
func blankText(length int) string { return strings.Repeat(".", length) }

// setKey decodes the digest, which must have the algorithm's length. If the
// stored text decided the length, a digest that was truncated to two characters
// would match one password in 256.
func (r *record) setKey(e encoding, text string) error {
	length := r.algorithm.traits().keyLength
	if want := e.encodedLen(length); len(text) != want {
		return r.wrongDigestLength(len(text), want)
	}
	key, err := e.decode(text)
	if err != nil || len(key) != length {
		return malformed("the digest is not %s", e.name)
	}
	r.key = string(key)
	return nil
}

// setSaltAndKey decodes both from e, which is a base64 without padding. Some
// writers add the padding anyway, and passlib accepts it.
func (r *record) setSaltAndKey(e encoding, salt, digest string) error {
	decoded, err := e.decode(trimPadding(salt))
	if err != nil {
		return malformed("the salt is not base64")
	}
	r.salt = string(decoded)
	return r.setKey(e, trimPadding(digest))
}

// setHexKey is setKey for the formats that compare digests as lower-case hex.
func (r *record) setHexKey(text string) error {
	if text != strings.ToLower(text) {
		r.unusable = fmt.Sprintf("the digest has upper-case letters, and %s compares it as lower-case text", r.format.name)
	}
	return r.setKey(hexadecimal, text)
}

func (m method) wrongDigestLength(have, want int) error {
	if have < want {
		return malformed("truncated, as by a narrow column: the digest has %d characters and %s needs %d", have, m, want)
	}
	return malformed("the digest has %d characters and %s needs %d", have, m, want)
}

// withKey takes the results of deriving a key, and returns r with that key.
func (r record) withKey(key []byte, err error) (record, error) {
	r.key = string(key)
	return r, err
}

// matchesKey takes the results of deriving a key, and reports whether it is r's.
func (r record) matchesKey(key []byte, err error) (bool, error) {
	return err == nil && equalKey(key, r.key), err
}

// equalKey compares in constant time, and then wipes key.
func equalKey(key []byte, stored string) bool {
	defer clear(key)
	return subtle.ConstantTimeCompare(key, []byte(stored)) == 1
}

func (r record) info() Info {
	t := r.algorithm.traits()
	info := Info{
		Format: r.format.name, Method: r.method.String(), Algorithm: t.name,
		Memory: r.algorithm.memory(), SaltLength: len(r.salt), Weak: t.weak, Unusable: r.unusable,
	}
	if t.digest != nil {
		info.Digest = t.digest.name
	}
	return r.algorithm.describe(info, r)
}

const saltAlphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func randomText(length int) string {
	text := make([]byte, 0, length)
	for len(text) < length {
		var random [32]byte
		rand.Read(random[:])
		for _, b := range random {
			// Skipping the values past the alphabet keeps all characters equally likely.
			if i := int(b % 64); i < len(saltAlphabet) && len(text) < length {
				text = append(text, saltAlphabet[i])
			}
		}
	}
	return string(text)
}
