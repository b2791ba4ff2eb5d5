package password

import "strings"

// phcFormat is PBKDF2 in the string format of the Password Hashing Competition,
// which authentication servers import and export. It is read but never written.
var phcFormat = &format{
	name:       "phc",
	methodName: func(a algorithm) string { return "phc:" + scheme(a) },
}

const (
	phcPBKDF2Form = "$pbkdf2-HASH$i=iterations,l=length$salt$digest"
	// minPHCKey keeps the chance that a wrong password matches at 2^-96.
	minPHCKey = 12
)

// isPHCPBKDF2 tells this form from passlib's, whose cost is a bare number.
func isPHCPBKDF2(hash string) bool {
	_, rest, _ := strings.Cut(hash[1:], "$")
	return strings.HasPrefix(rest, "i=") || strings.HasPrefix(rest, "l=")
}

func parsePHCPBKDF2(hash string, limits caps) (r record, err error) {
	fields, err := splitFields(hash[1:], 4, phcPBKDF2Form)
	if err != nil {
		return r, err
	}
	a := pbkdf2Algorithm{digest: digestSHA1}
	if fields[0] != "pbkdf2" {
		name := strings.TrimPrefix(fields[0], "pbkdf2-")
		if a.digest = findDigest(name); a.digest == nil {
			return r, unsupported("pbkdf2 with the hash function %.20q", name)
		}
	}
	if a.iterations, a.keyLength, err = parsePHCPBKDF2Costs(fields[1]); err != nil {
		return r, err
	}
	r.method = method{phcFormat, a}
	if err := r.check(limits); err != nil {
		return r, err
	}
	err = r.setSaltAndKey(adaptedBase64, fields[2], fields[3])
	return r, err
}

// parsePHCPBKDF2Costs reads i and l in either order. keyLength is 0 if there is no l.
func parsePHCPBKDF2Costs(text string) (iterations int64, keyLength int, err error) {
	var length int64
	for parameter := range strings.SplitSeq(text, ",") {
		switch name, value, _ := strings.Cut(parameter, "="); {
		case name == "i" && iterations == 0:
			iterations, err = parseCount(pbkdf2CostNames[0], value)
		case name == "l" && length == 0:
			length, err = parseCount("the digest's length", value)
		default:
			err = malformed("not of the form %s", phcPBKDF2Form)
		}
		if err != nil {
			return 0, 0, err
		}
	}
	switch {
	case iterations == 0:
		return 0, 0, malformed("the iteration count is missing")
	case length > maxHashLength:
		return 0, 0, malformed("a digest of %d bytes does not fit in a stored hash", length)
	case length > 0 && length < minPHCKey:
		return 0, 0, malformed("a digest of %d bytes could match a wrong password; the minimum is %d", length, minPHCKey)
	}
	return iterations, int(length), nil
}
