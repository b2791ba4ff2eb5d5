package password

import (
	"errors"
	"strings"
	"testing"
)

// The figures are those of docs/library.md.
func TestDefaultLimitsOnAStoredHash(t *testing.T) {
	h := newHasher(t, Config{})
	for _, c := range []struct {
		within, past string
		want         error
		cause        string
	}{
		{"plain$$" + strings.Repeat("x", 8192-7), "plain$$" + strings.Repeat("x", 8192-6), ErrMalformed, "longer than 8192 bytes"},
		{"pbkdf2:sha256:10000000" + zeros32, "pbkdf2:sha256:10000001" + zeros32, ErrTooCostly, "the cap is 10000000"},
		{"scrypt:32768:8:32" + zeros64, "scrypt:32768:8:33" + zeros64, ErrTooCostly, "the cap is 8388608"},
		{"scrypt:128:8:1024" + zeros64, "scrypt:128:8:1025" + zeros64, ErrTooCostly, "the cap is 8388608"},
		{"scrypt:262144:9:1" + zeros64, "scrypt:262144:10:1" + zeros64, ErrTooCostly, "bytes of memory"},
		{"$pbkdf2-sha1$i=5000000,l=32$$" + base64Of32, "$pbkdf2-sha1$i=5000001,l=32$$" + base64Of32, ErrTooCostly, "2 blocks, and the cap is 10000000"},
		{"$pbkdf2-sha1$i=1,l=12$$" + base64Of32[:16], "$pbkdf2-sha1$i=1,l=11$$" + base64Of32[:15], ErrMalformed, "the minimum is 12"},
		{"$5$rounds=4194304$s$" + cryptDigest(43), "$5$rounds=4194305$s$" + cryptDigest(43), ErrTooCostly, "the cap is 4194304"},
		{"$P$K" + cryptDigest(30), "$P$L" + cryptDigest(30), ErrTooCostly, "the cap is 4194304"},
		{"$wp$2y$16$" + bcryptTail, "$wp$2y$17$" + bcryptTail, ErrTooCostly, "the cap is 16"},
		{"$2b$16$" + bcryptTail, "$2b$17$" + bcryptTail, ErrTooCostly, "the cap is 16"},
		{"$argon2id$v=19$m=65536,t=64,p=1" + argon2Tail, "$argon2id$v=19$m=65537,t=64,p=1" + argon2Tail, ErrTooCostly, "the cap is 4194304"},
		{"$argon2id$v=19$m=8,t=4096,p=1" + argon2Tail, "$argon2id$v=19$m=8,t=4097,p=1" + argon2Tail, ErrTooCostly, "the cap is 4194304"},
		{"$argon2id$v=19$m=327680,t=1,p=1" + argon2Tail, "$argon2id$v=19$m=327681,t=1,p=1" + argon2Tail, ErrTooCostly, "the cap is 335544320"},
		{"$argon2id$v=19$m=4096,t=1,p=255" + argon2Tail, "$argon2id$v=19$m=4096,t=1,p=256" + argon2Tail, ErrUnsupported, "above 255"},
		{"$argon2id$v=19$m=8,t=1,p=1" + argon2Tail, "$argon2id$v=19$m=8,t=1,p=1$c2FsdHNhbA$" + base64Of32, ErrMalformed, "8 bytes or more"},
		{"$argon2id$v=19$m=8,t=1,p=1$c2FsdHNhbHQ$" + base64Of32[:16], "$argon2id$v=19$m=8,t=1,p=1$c2FsdHNhbHQ$" + base64Of32[:15], ErrMalformed, "truncated"},
	} {
		if _, err := h.Check(c.within); err != nil {
			t.Errorf("%.40s: %v", c.within, err)
		}
		if _, err := h.Check(c.past); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.40s: got %v, want %v naming %q", c.past, err, c.want, c.cause)
		}
	}
}

func TestPasswordLimit(t *testing.T) {
	h := newHasher(t, Config{Method: "pbkdf2:sha256:20"})
	longest := strings.Repeat("x", MaxLength)
	hash := mustHash(t, "pbkdf2:sha256:20", longest)
	if ok, err := h.Verify(t.Context(), hash, longest); !ok || err != nil {
		t.Errorf("at the limit: %v, %v", ok, err)
	}
	_, hashErr := h.Hash(t.Context(), longest+"x")
	_, verifyErr := h.Verify(t.Context(), hash, longest+"x")
	for _, err := range []error{hashErr, verifyErr, h.VerifyUnknown(t.Context(), longest+"x")} {
		if !errors.Is(err, ErrTooLong) || !errors.Is(err, ErrTooCostly) {
			t.Errorf("past the limit: %v", err)
		}
	}
}
