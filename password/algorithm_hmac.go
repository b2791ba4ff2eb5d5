package password

import (
	"context"
	"crypto/hmac"
)

// hmacAlgorithm is one HMAC of the password, with the salt as its key.
type hmacAlgorithm struct {
	noCosts
	digest *digest
}

func (a hmacAlgorithm) traits() traits {
	return traits{name: "hmac", digest: a.digest, keyLength: a.digest.size, weak: true, instant: true}
}

func (hmacAlgorithm) describe(info Info, r record) Info {
	if r.salt == "" {
		info.Algorithm = "digest"
	}
	return info
}

func (a hmacAlgorithm) verify(_ context.Context, _ *Hasher, r record, password string) (bool, error) {
	mac := hmac.New(a.digest.new, []byte(r.salt))
	mac.Write([]byte(password))
	match := equalKey(mac.Sum(nil), r.key)
	// The same text can also mean H(salt + password): in werkzeug up to 2.2 if
	// there is no salt, and in Django for md5 and sha1.
	if r.salt == "" || a.sharedWithDjango() {
		match = equalKey(digestAlgorithm{digest: a.digest}.derive(r, password), r.key) || match
	}
	return match, nil
}

// sharedWithDjango reports whether Django writes hashes that look like a's.
func (a hmacAlgorithm) sharedWithDjango() bool {
	return a.digest == digestMD5 || a.digest == digestSHA1
}
