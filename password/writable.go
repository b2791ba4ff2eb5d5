package password

import (
	"errors"
	"strings"
)

// writableMethods are the methods that Config.Method can name, apart from
// werkzeug's. Their default costs are those of Django 6.1, bcrypt 4.0 and
// argon2-cffi 25.1.
var writableMethods = []struct {
	format    *format
	algorithm slowAlgorithm
	defaults  costs
}{
	{djangoFormat, pbkdf2Algorithm{digest: digestSHA256}, costs{1_500_000}},
	{djangoFormat, pbkdf2Algorithm{digest: digestSHA1}, costs{1_500_000}},
	{djangoFormat, hashlibScrypt, costs{16384, 8, 5}},
	{djangoFormat, argon2Algorithm{variant: argon2id}, costs{102400, 2, 8}},
	{djangoFormat, bcryptAlgorithm{}, costs{12}},
	{djangoFormat, bcryptAlgorithm{sha256: djangoBcryptSHA256}, costs{12}},
	{bcryptFormat, bcryptAlgorithm{}, costs{12}},
	{argon2Format, argon2Algorithm{variant: argon2id}, costs{65536, 3, 4}},
}

// parseWritableMethod parses Config.Method. Unlike a stored hash, it may omit
// the costs. The algorithm of the result is always a slowAlgorithm.
func parseWritableMethod(text string, limits caps) (method, error) {
	m, err := parseMethodName(text, limits)
	if err != nil {
		return m, err
	}
	if _, slow := m.algorithm.(slowAlgorithm); !slow {
		return m, unsupported("%s is too weak for new hashes; use scrypt or pbkdf2", m)
	}
	if m.format.checkWritable != nil {
		err = m.format.checkWritable(m)
	}
	return m, err
}

func parseMethodName(text string, limits caps) (method, error) {
	if text == "django" {
		text = "django:pbkdf2_sha256"
	}
	names := []string{"scrypt", "pbkdf2"}
	for _, row := range writableMethods {
		m := method{row.format, row.algorithm.withCosts(row.defaults)}
		name := m.name()
		if text == name {
			return m, m.check(limits)
		}
		if numbers, found := strings.CutPrefix(text, name+":"); found {
			texts := strings.Split(numbers, ":")
			if len(texts) != len(m.algorithm.traits().costNames) {
				return m, malformed("give %s either all its numbers, as in %s, or none", name, m)
			}
			return parseCosts(row.format, row.algorithm, limits, texts...)
		}
		names = append(names, name)
	}
	m, err := parseWerkzeugMethod(withWerkzeugDefaults(text), limits)
	if errors.Is(err, errUnknownMethod) {
		err = unsupported("the methods for new hashes are %s", strings.Join(names, ", "))
	}
	return m, err
}
