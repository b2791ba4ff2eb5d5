package password

import (
	"encoding/hex"
	"errors"
	"strings"
	"testing"
)

var (
	zeros32 = "$salt$" + strings.Repeat("0", 64)
	zeros64 = "$salt$" + strings.Repeat("0", 128)
	intact  = "pbkdf2:sha256:1" + zeros32
)

var badHashes = []struct {
	hash  string
	want  error
	cause string
}{
	{"", ErrMalformed, "empty"},
	{"hunter2", ErrMalformed, "method$salt$digest"},
	{"hunter2$hunter2$hunter2", ErrUnsupported, "method"},
	{"pbkdf2:sha256:1$s$ab", ErrMalformed, "truncated, as by a narrow column: the digest has 2 characters and pbkdf2:sha256:1 needs 64"},
	{"pbkdf2:sha256:1$s$", ErrMalformed, "truncated"},
	{"pbkdf2:sha256:1$sa", ErrMalformed, "truncated before the digest, which for pbkdf2:sha256:1 has 64"},
	{(DefaultMethod + zeros64)[:128], ErrMalformed, "needs 128"},
	{"sha1$s$", ErrMalformed, "needs 40"},
	{intact + "00", ErrMalformed, "has 66 characters"},
	{intact[:len(intact)-9] + "g00000000", ErrMalformed, "not hexadecimal"},
	{`\x` + hex.EncodeToString([]byte(intact)), ErrMalformed, "PostgreSQL hex"},
	{"b'" + intact + "'", ErrMalformed, "bytes literal"},
	{`"` + intact + `"`, ErrMalformed, "quotes"},
	{"'" + intact + "'", ErrMalformed, "quotes"},
	{" " + intact, ErrMalformed, "spaces"},
	{intact + "\n", ErrMalformed, "spaces"},
	{"pbkdf2" + zeros32, ErrMalformed, "werkzeug version"},
	{"pbkdf2:sha256" + zeros32, ErrMalformed, "werkzeug version"},
	{"pbkdf2:sha256:" + zeros32, ErrMalformed, "werkzeug version"},
	{"pbkdf2:sha256:0" + zeros32, ErrMalformed, "werkzeug version"},
	{"pbkdf2:sha256:-1" + zeros32, ErrMalformed, "positive"},
	{"pbkdf2:sha256:ten" + zeros32, ErrMalformed, "positive"},
	{"pbkdf2:sha256:1:1" + zeros32, ErrMalformed, "two arguments"},
	{"scrypt:32768:8" + zeros64, ErrMalformed, "three arguments"},
	{"scrypt:1000:8:1" + zeros64, ErrMalformed, "power of two"},
	{"scrypt:65536:1:1" + zeros64, ErrMalformed, "below 65536"},
	{"scrypt:64:8:1" + zeros64, ErrMalformed, "werkzeug refuses"},
	{"plain$$" + strings.Repeat("x", maxHashLength), ErrMalformed, "longer than"},
	{"pbkdf2:sha256:2000000000" + zeros32, ErrTooCostly, "the cap is 10000000"},
	{"pbkdf2:sha256:99999999999999999999" + zeros32, ErrTooCostly, "beyond"},
	{"scrypt:1073741824:8:1" + zeros64, ErrTooCostly, "memory"},
	{"scrypt:32768:8:33" + zeros64, ErrTooCostly, "work"},
	{"scrypt:4:1:1000000" + zeros64, ErrTooCostly, "work"},
	{"scrypt:1073741824:1073741824:1073741824" + zeros64, ErrTooCostly, "beyond"},
	{"pbkdf2:sm3:1" + zeros32, ErrUnsupported, "sm3"},
	{"md5-sha1" + zeros32, ErrUnsupported, "md5-sha1"},
	{"PBKDF2:sha256:1" + zeros32, ErrUnsupported, "method"},
	{"plain:x$$hunter2", ErrUnsupported, "method"},
	{"$2b$12$" + strings.Repeat("a", 53), ErrUnsupported, "bcrypt"},
	{"pbkdf2_sha256$1$salt$AAAA", ErrUnsupported, "Django"},
	{"scrypt$16384$salt$8$5$AAAA", ErrUnsupported, "Django"},
}

func TestBadHashes(t *testing.T) {
	for _, c := range badHashes {
		ok, err := Verify(t.Context(), c.hash, "hunter2")
		if ok || !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q: got %v, %v; want %v naming %q", c.hash, ok, err, c.want, c.cause)
		}
	}
}

// The digests are from Python's hashlib and hmac.
func TestRareForms(t *testing.T) {
	for _, hash := range []string{
		"md5$salt$963e2232fa95666443f1ee9ffcdceda0",                                // Django
		"md5$salt$efb20435ebb55a56eb867c1af4d7eec8",                                // werkzeug
		"sha1$salt$77236c9de12a3a658eb63e2848fb33b3354d5f1a",                       // Django
		"sha1:tail$salt$bc5f4b61f47f2b03e6d01623f2e53aa90d80c3cf",                  // werkzeug 2.3
		"sha256$$30c952fab122c3f9759f02a6d95c3758b246b4fee239957b2d4fee46e26170c4", // werkzeug 2.2
		"sha256$$b341db40a4fff0be22734225a191a5296924222c7ecbeea220726b7aabe6a742", // werkzeug 2.3
		"pbkdf2:sha256:20$$932c3176716e9d6618901b682bb381ebb9a53113c380aab5959aadad2279a2c4",
		"pbkdf2:sha256:20$盐-_$577f74413c218ba57a39ac43022c4f48ada15c44c6be1f812b96800544b45aa3",
		"scrypt$salt$88477da782dac92578702c73f87b3638a19106acb8ac8c0613ecdde7dcb625be1b756ff0b12893bf001d6ff98653d8b65b492980a3468b443f9eb6a97c52f348",
	} {
		right, err1 := Verify(t.Context(), hash, "pw")
		wrong, err2 := Verify(t.Context(), hash, "pW")
		if !right || wrong || err1 != nil || err2 != nil {
			t.Errorf("%s: right %v, %v; wrong %v, %v", hash, right, err1, wrong, err2)
		}
	}
	if ok, _ := Verify(t.Context(), "sha256$salt$21baed949b716c49cbf7d8fe79412f1dc104745650a32081ae0be0b967aeb7f3", "pw"); ok {
		t.Error("no package writes sha256(salt + password) in this form")
	}
}

func TestInspect(t *testing.T) {
	for hash, want := range map[string]Info{
		"pbkdf2:SHA-256:2000000000" + zeros32: {Method: "pbkdf2:sha256:2000000000", Algorithm: "pbkdf2", Digest: "sha256", Iterations: 2e9, SaltLength: 4},
		"scrypt" + zeros64:                    {Method: DefaultMethod, Algorithm: "scrypt", N: 32768, R: 8, P: 1, Memory: 32<<20 + 3<<10, SaltLength: 4},
		"sha256" + zeros32:                    {Method: "sha256", Algorithm: "hmac", Digest: "sha256", SaltLength: 4, Weak: true},
		"md5$$" + strings.Repeat("a", 32):     {Method: "md5", Algorithm: "digest", Digest: "md5", Weak: true},
		"plain$$Secret":                       {Method: "plain", Algorithm: "plain", Weak: true},
	} {
		want.Format = "werkzeug"
		if got, err := Inspect(hash); got != want || err != nil {
			t.Errorf("%s:\n got %+v, %v\nwant %+v", hash, got, err, want)
		}
	}
	if info, err := Inspect("md5$$" + strings.Repeat("A", 32)); err != nil || !strings.Contains(info.Unusable, "upper-case") {
		t.Errorf("got %+v, %v", info, err)
	}
}

func TestSaltsAreFreshAndUniform(t *testing.T) {
	const salts = 31_000 // so each character is expected 8,000 times, give or take 89
	seen, counts := map[string]bool{}, map[rune]int{}
	for range salts {
		salt := newRecord(method{algorithm: algorithmScrypt}).salt
		seen[salt] = true
		for _, c := range salt {
			counts[c]++
		}
	}
	if len(seen) != salts {
		t.Errorf("%d distinct salts in %d", len(seen), salts)
	}
	for _, c := range saltAlphabet {
		if counts[c] < 7200 || counts[c] > 8800 {
			t.Errorf("%c came up %d times", c, counts[c])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, v := range storedVectors(f) {
		f.Add(v.Hash, v.Password)
	}
	for _, c := range badHashes {
		f.Add(c.hash, "")
	}
	h := newHasher(f, Config{Method: "pbkdf2:sha256:1", MaxIterations: 100, MaxScryptWork: 8192, MaxMemory: 1 << 20})
	f.Fuzz(func(t *testing.T, hash, password string) {
		if len(password) >= MaxLength {
			return
		}
		info, checkErr := h.Check(hash)
		ok, err := h.Verify(t.Context(), hash, password)
		if err != nil || checkErr != nil {
			known := errors.Is(err, ErrMalformed) || errors.Is(err, ErrUnsupported) || errors.Is(err, ErrTooCostly)
			if ok || !known || checkErr == nil || err.Error() != checkErr.Error() {
				t.Fatalf("Verify gives %v, %v and Check %v", ok, err, checkErr)
			}
			return
		}
		r, err := parse(hash, noCaps)
		if again, againErr := parse(r.String(), noCaps); err != nil || againErr != nil || again != r || r.info() != info {
			t.Fatalf("%+v (%v) came back as %+v (%v)", r, err, again, againErr)
		}
		if other, _ := h.Verify(t.Context(), hash, password+"x"); ok && (other || info.Unusable != "") {
			t.Fatal("a match that should be impossible")
		}
	})
}
