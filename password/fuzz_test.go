package password

import (
	"context"
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hotpath/hotpath/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.SeedRapid()
	m.Run()
}

// cheapOnly keeps each check to about a millisecond.
var cheapOnly = Config{Method: "pbkdf2:sha256:1", MaxIterations: 100, MaxScryptWork: 8192, MaxBcryptCost: 4, MaxArgon2Work: 4096, MaxCryptWork: 1 << 18, MaxMemory: 1 << 20}

// checkHash holds for any text at all.
func checkHash(ctx context.Context, t rapid.TB, h *Hasher, hash, password string) {
	info, checkErr := h.Check(hash)
	ok, err := h.Verify(ctx, hash, password)
	if checkErr == nil && info.Format == "crypt" && errors.Is(err, ErrTooLong) && len(password) > minCryptLength && !ok {
		return
	}
	if err != nil || checkErr != nil {
		known := errors.Is(err, ErrMalformed) || errors.Is(err, ErrUnsupported) || errors.Is(err, ErrTooCostly)
		if ok || !known || checkErr == nil || err.Error() != checkErr.Error() {
			t.Fatalf("%q: Verify gives %v, %v and Check %v", hash, ok, err, checkErr)
		}
		if strings.ContainsAny(err.Error(), "\r\n") || len(err.Error()) > 300 {
			t.Fatalf("%q: the error is not one short line: %q", hash, err)
		}
		return
	}
	r, err := parse(hash, noCaps)
	if err != nil || r.info() != info {
		t.Fatalf("%q: Check gives %+v, and parse %+v, %v", hash, info, r, err)
	}
	mostIterations := cheapOnly.MaxIterations
	if info.Format == "crypt" {
		mostIterations = int(cheapOnly.MaxCryptWork / minCryptLength)
	}
	if info.Iterations*max(info.Blocks, 1) > mostIterations || info.Cost > cheapOnly.MaxBcryptCost || info.Memory < 0 || info.Memory > cheapOnly.MaxMemory {
		t.Fatalf("%q passed the caps as %+v", hash, info)
	}
	if info.Weak && !h.NeedsRehash(hash) {
		t.Fatalf("%q is weak and would be kept", hash)
	}
	if m, err := parseWritableMethod(info.Method, noCaps); err == nil && info.Unusable == "" {
		if again, err := parse(r.String(), noCaps); err != nil || again != r || m != r.method {
			t.Fatalf("%+v came back as %+v (%v), and its method as %+v", r, again, err, m)
		}
	}
	if ok {
		if other, _ := h.Verify(ctx, hash, "x"+password); other || info.Unusable != "" {
			t.Fatalf("%q: a match that should be impossible", hash)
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
	h := newHasher(f, cheapOnly)
	f.Fuzz(func(t *testing.T, hash, password string) {
		if len(password) < MaxLength {
			checkHash(t.Context(), t, h, hash, password)
		}
	})
}

func TestEditedHashesAreReadOrRefused(t *testing.T) {
	h, vectors := newHasher(t, cheapOnly), storedVectors(t)
	pieces := rapid.SampledFrom([]string{"", "$", ":", ",", "=", "0", "1", "A", "-", "_", " ", "\n", "\xff", "99999999999999999999"})
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.SampledFrom(vectors).Draw(t, "vector")
		start := rapid.IntRange(0, len(v.Hash)).Draw(t, "start")
		end := min(start+rapid.IntRange(0, 3).Draw(t, "cut"), len(v.Hash))
		checkHash(t.Context(), t, h, v.Hash[:start]+pieces.Draw(t, "piece")+v.Hash[end:], v.Password)
	})
}
