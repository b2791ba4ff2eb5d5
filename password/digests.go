package password

import (
	"crypto/md5"  //nolint:gosec // Old hashes must still verify.
	"crypto/sha1" //nolint:gosec // Old hashes must still verify.
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"hash"
	"slices"
	"strings"

	"golang.org/x/crypto/blake2b"
	"golang.org/x/crypto/blake2s"
	"golang.org/x/crypto/ripemd160" //nolint:gosec,staticcheck // Old hashes must still verify.
)

// A digest is a hash function that werkzeug can be told to use.
type digest struct {
	name    string // as in Python's hashlib
	size    int
	new     func() hash.Hash
	aliases []string // OpenSSL's names, which hashlib accepts too
}

var digests = []*digest{
	{"sha256", sha256.Size, sha256.New, []string{"sha-256", "sha2-256"}},
	{"sha1", sha1.Size, sha1.New, []string{"sha-1", "ssl3-sha1"}},
	{"sha224", sha256.Size224, sha256.New224, []string{"sha-224", "sha2-224"}},
	{"sha384", sha512.Size384, sha512.New384, []string{"sha-384", "sha2-384"}},
	{"sha512", sha512.Size, sha512.New, []string{"sha-512", "sha2-512"}},
	{"sha512_224", sha512.Size224, sha512.New512_224, []string{"sha512-224", "sha-512/224", "sha2-512/224"}},
	{"sha512_256", sha512.Size256, sha512.New512_256, []string{"sha512-256", "sha-512/256", "sha2-512/256"}},
	{"sha3_224", 28, func() hash.Hash { return sha3.New224() }, []string{"sha3-224"}},
	{"sha3_256", 32, func() hash.Hash { return sha3.New256() }, []string{"sha3-256"}},
	{"sha3_384", 48, func() hash.Hash { return sha3.New384() }, []string{"sha3-384"}},
	{"sha3_512", 64, func() hash.Hash { return sha3.New512() }, []string{"sha3-512"}},
	{"blake2b", blake2b.Size, unkeyed(blake2b.New512), []string{"blake2b512", "blake2b-512"}},
	{"blake2s", blake2s.Size, unkeyed(blake2s.New256), []string{"blake2s256", "blake2s-256"}},
	{"ripemd160", ripemd160.Size, ripemd160.New, []string{"ripemd-160", "ripemd", "rmd160"}},
	{"md5", md5.Size, md5.New, []string{"ssl3-md5"}},
}

var digestMD5, digestSHA1, digestSHA256, digestSHA512 = findDigest("md5"), findDigest("sha1"), findDigest("sha256"), findDigest("sha512")

// unsupportedDigests are safe to name in an error. Any other text in that field
// is not, because it might be a password that was stored by mistake.
var unsupportedDigests = []string{"sm3", "md5-sha1", "md4", "whirlpool", "shake_128", "shake_256"}

func findDigest(name string) *digest {
	name = strings.ToLower(name)
	for _, d := range digests {
		if d.name == name || slices.Contains(d.aliases, name) {
			return d
		}
	}
	return nil
}

func unkeyed(newKeyed func(key []byte) (hash.Hash, error)) func() hash.Hash {
	return func() hash.Hash {
		h, _ := newKeyed(nil) // only a key can be refused
		return h
	}
}
