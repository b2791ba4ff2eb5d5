package password

import "strings"

// ldapFormat is {SSHA} and the base64 of the digest followed by the salt, as
// LDAP servers store a password. It is read but never written.
var ldapFormat = &format{
	name:       "ldap",
	methodName: func(a algorithm) string { return "ldap:" + scheme(a) },
	prehash: func(c *Config, a algorithm, password string) string {
		return c.FlaskSecurity.input("ldap_salted_"+scheme(a), password)
	},
}

// minLDAPSalt is passlib's minimum. A shorter salt is what truncation leaves.
const minLDAPSalt = 4

// ldapDigests has nil for the schemes that are recognised but not supported.
var ldapDigests = map[string]*digest{
	"SSHA": digestSHA1, "SSHA256": digestSHA256, "SSHA512": digestSHA512,
	"SHA": nil, "MD5": nil, "SMD5": nil, "CRYPT": nil,
}

func parseLDAP(hash string, _ caps) (record, error) {
	name, text, _ := strings.Cut(hash[1:], "}")
	name = strings.ToUpper(name)
	d, known := ldapDigests[name]
	switch {
	case !known:
		return record{}, errUnknownMethod
	case d == nil:
		return record{}, unsupported("LDAP's {%s}", name)
	}
	data, err := paddedBase64.decode(text)
	switch least := paddedBase64.encodedLen(d.size + minLDAPSalt); {
	case len(text) < least || err == nil && len(data) < d.size+minLDAPSalt:
		return record{}, malformed("truncated, as by a narrow column: {%s} needs a digest of %d bytes and a salt of at least %d", name, d.size, minLDAPSalt)
	case err != nil:
		return record{}, malformed("the digest and salt are truncated or are not base64")
	}
	m := method{ldapFormat, digestAlgorithm{digest: d, saltLast: true}}
	return record{method: m, key: string(data[:d.size]), salt: string(data[d.size:])}, nil
}
