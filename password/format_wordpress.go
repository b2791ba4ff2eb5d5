package password

import (
	"crypto/hmac"
	"crypto/sha512"
	"encoding/base64"
	"strings"
)

// wordpressFormat is $wp and a bcrypt string, as WordPress 6.8 writes it. bcrypt
// is given an HMAC of the password, which avoids its limit of 72 bytes. It is
// read but never written.
var wordpressFormat = &format{
	name:       "wordpress",
	methodName: func(a algorithm) string { return "wordpress:" + scheme(a) },
	prehash: func(_ *Config, _ algorithm, password string) string {
		mac := hmac.New(sha512.New384, []byte("wp-sha384"))
		mac.Write([]byte(password))
		return base64.StdEncoding.EncodeToString(mac.Sum(nil))
	},
}

func parseWordPress(hash string, limits caps) (record, error) {
	return parseBcryptIn(wordpressFormat, bcryptAlgorithm{}, strings.TrimPrefix(hash, "$wp"), limits)
}
