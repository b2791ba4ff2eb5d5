package password

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

// Flask-Security 5.9.2 wrote each hash under one SECURITY_PASSWORD_SINGLE_HASH,
// and judged it under the one in the vector.
func TestFlaskSecuritySingleHash(t *testing.T) {
	data, err := os.ReadFile("testdata/flask-security.jsonl")
	for _, v := range decodeVectors(t, data, err) {
		settings := FlaskSecurity{Salt: v.Config.Salt, Schemes: append(v.Config.Schemes, "argon2")}
		switch single := v.Config.SingleHash.(type) {
		case bool:
			settings.SingleHash = []string{fmt.Sprint(single)}
		case []any:
			for _, name := range single {
				settings.SingleHash = append(settings.SingleHash, name.(string))
			}
		}
		if got, err := newHasher(t, Config{FlaskSecurity: &settings}).Verify(t.Context(), v.Hash, v.Password); got != v.OK || err != nil {
			t.Errorf("%+v: got %v, %v", v, got, err)
		}
	}
}

func TestFlaskSecurityLeavesOtherFormsAlone(t *testing.T) {
	h := newHasher(t, Config{FlaskSecurity: &FlaskSecurity{Salt: "pepper", SingleHash: []string{"False"}}})
	for _, hash := range []string{mustHash(t, "pbkdf2:sha256:1", "pw"), mustHash(t, "django:scrypt:2:1:1", "pw"), "8fe4c11451281c094a6578e6ddbf5eed"} {
		if ok, err := h.Verify(t.Context(), hash, "pw"); !ok || err != nil {
			t.Errorf("%s: got %v, %v", hash, ok, err)
		}
	}
}

func TestNothingIsWrittenThatFlaskSecurityReadsAsPlainText(t *testing.T) {
	schemeOf := map[string]string{
		"scrypt": "", "pbkdf2:sha256": "", "pbkdf2:sha512": "", "django:scrypt": "", "bcrypt": "bcrypt", "argon2id": "argon2",
		"django:pbkdf2_sha256": "django_pbkdf2_sha256", "django:pbkdf2_sha1": "django_pbkdf2_sha1", "django:argon2": "django_argon2",
		"django:bcrypt": "django_bcrypt", "django:bcrypt_sha256": "django_bcrypt_sha256",
	}
	for name, scheme := range schemeOf {
		check := func(allowed bool, schemes ...string) {
			_, err := New(Config{Method: name, FlaskSecurity: &FlaskSecurity{Salt: "pepper", Schemes: schemes}})
			if refused := errors.Is(err, ErrUnsupported) && strings.Contains(err.Error(), "plain-text"); allowed && err != nil || !allowed && !refused {
				t.Errorf("%s with the schemes %v: got %v", name, schemes, err)
			}
		}
		check(scheme == "bcrypt" || scheme == "argon2")
		for _, only := range passlibSchemes {
			check(only == scheme, only)
		}
	}
	if h := newHasher(t, Config{FlaskSecurity: &FlaskSecurity{Salt: "pepper", Schemes: []string{"bcrypt", "plaintext"}}}); h.method.format != bcryptFormat {
		t.Errorf("without argon2, the default method is %s", h.method)
	}
}

func TestBadFlaskSecuritySettings(t *testing.T) {
	for cause, settings := range map[string]FlaskSecurity{
		`"argon2id" cannot be in SECURITY_PASSWORD_SINGLE_HASH`: {Salt: "s", SingleHash: []string{"bcrypt", "argon2id"}},
		`"True" cannot be in SECURITY_PASSWORD_SINGLE_HASH`:     {Salt: "s", SingleHash: []string{"True", "bcrypt"}},
		`"Bcrypt" cannot be in SECURITY_PASSWORD_SCHEMES`:       {Salt: "s", Schemes: []string{"Bcrypt"}},
		"salt is empty": {SingleHash: []string{"False"}},
	} {
		if _, err := New(Config{FlaskSecurity: &settings}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v: got %v", settings, err)
		}
	}
	newHasher(t, Config{FlaskSecurity: &FlaskSecurity{SingleHash: []string{"True"}}})
}
