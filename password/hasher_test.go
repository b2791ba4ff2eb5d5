package password

import (
	"bytes"
	"context"
	"crypto/fips140"
	"errors"
	"log/slog"
	"math"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
)

func newHasher(tb testing.TB, config Config) *Hasher {
	tb.Helper()
	h, err := New(config)
	if err != nil {
		tb.Fatal(err)
	}
	return h
}

func mustHash(t *testing.T, method, password string) string {
	t.Helper()
	hash, err := newHasher(t, Config{Method: method}).Hash(t.Context(), password)
	if err != nil {
		t.Fatal(err)
	}
	return hash
}

func TestDefaultForm(t *testing.T) {
	hash, err := Hash(t.Context(), "pw")
	if err != nil || !regexp.MustCompile(`^scrypt:32768:8:1\$[a-zA-Z0-9]{16}\$[0-9a-f]{128}$`).MatchString(hash) {
		t.Fatalf("got %q, %v", hash, err)
	}
	if ok, err := Verify(t.Context(), hash, "pw"); !ok || err != nil {
		t.Errorf("got %v, %v", ok, err)
	}
}

func TestBadConfigs(t *testing.T) {
	for cause, config := range map[string]Config{
		"too weak":         {Method: "plain"},
		"sha256 is too":    {Method: "sha256"},
		`"bcrypt"`:         {Method: "bcrypt"},
		"the cap is 10":    {Method: "pbkdf2", MaxIterations: 10},
		"bytes of memory":  {MemoryBudget: 1 << 20},
		"negative":         {MaxPending: -1},
		"hashlib":          {Method: "scrypt:32768:8:64", MaxScryptWork: 1 << 30},
		"werkzeug refuses": {Method: "scrypt:16:8:1"},
	} {
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v: got %v, want an error naming %q", config, err, cause)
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

func TestNeedsRehash(t *testing.T) {
	for _, c := range []struct {
		method, hash string
		want         bool
	}{
		{"", DefaultMethod + zeros64, false},
		{"", "scrypt:65536:8:1" + zeros64, false},
		{"", "scrypt:16384:8:2" + zeros64, true}, // as much work, in half the memory
		{"scrypt:32768:8:2", DefaultMethod + zeros64, true},
		{"", "pbkdf2:sha256:1000000" + zeros32, true},
		{"pbkdf2:sha256:600000", "pbkdf2:SHA256:600000" + zeros32, false},
		{"pbkdf2:sha256:600000", "pbkdf2:sha256:1000000" + zeros32, false},
		{"pbkdf2:sha256:600000", "pbkdf2:sha256:599999" + zeros32, true},
		{"pbkdf2:sha256:600000", "pbkdf2:sha512:600000" + zeros64, true},
		{"pbkdf2:sha256:600000", DefaultMethod + zeros64, true},
		{"pbkdf2:sha256:1", "sha256" + zeros32, true},
		{"", "plain$$pw", true},
		{"", "damaged", true},
	} {
		if got := newHasher(t, Config{Method: c.method}).NeedsRehash(c.hash); got != c.want {
			t.Errorf("%.30s under %q: got %v", c.hash, c.method, got)
		}
	}
}

func TestVerifyAndUpgrade(t *testing.T) {
	h := newHasher(t, Config{Method: "pbkdf2:sha256:50", MaxPending: 1})
	ok, upgraded, err := h.VerifyAndUpgrade(t.Context(), "plain$$pw", "pw")
	if !ok || err != nil || !strings.HasPrefix(upgraded, "pbkdf2:sha256:50$") {
		t.Fatalf("got %v, %q, %v", ok, upgraded, err)
	}
	if ok, again, err := h.VerifyAndUpgrade(t.Context(), upgraded, "pw"); !ok || again != "" || err != nil {
		t.Errorf("already current: %v, %q, %v", ok, again, err)
	}
	if ok, upgraded, err := h.VerifyAndUpgrade(t.Context(), "plain$$pw", "wrong"); ok || upgraded != "" || err != nil {
		t.Errorf("wrong password: %v, %q, %v", ok, upgraded, err)
	}
	h.admission.pending.Store(1)
	if ok, upgraded, err := h.VerifyAndUpgrade(t.Context(), "plain$$pw", "pw"); !ok || upgraded != "" || err != nil {
		t.Errorf("no room to upgrade: %v, %q, %v", ok, upgraded, err)
	}
}

func TestNarrowColumn(t *testing.T) {
	var log bytes.Buffer
	h := newHasher(t, Config{ColumnWidth: 128, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	for range 3 {
		if ok, upgraded, err := h.VerifyAndUpgrade(t.Context(), "plain$$pw", "pw"); !ok || upgraded != "" || err != nil {
			t.Fatalf("got %v, %q, %v", ok, upgraded, err)
		}
	}
	if strings.Count(log.String(), "has 162 characters and the column holds 128") != 1 {
		t.Errorf("logged %q", &log)
	}
	if hash, err := h.Hash(t.Context(), "pw"); hash != "" || err == nil {
		t.Errorf("Hash gave %q, %v", hash, err)
	}
	if hash, err := newHasher(t, Config{ColumnWidth: 162}).Hash(t.Context(), "pw"); len(hash) != 162 {
		t.Errorf("an exact fit gave %q, %v", hash, err)
	}
}

func TestFullQueueRefusesAtOnce(t *testing.T) {
	if fips140.Enabled() {
		t.Skip("the validated module cannot be stopped")
	}
	h := newHasher(t, Config{Method: "pbkdf2:sha256:20", MaxPending: 3, MaxIterations: math.MaxInt32})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	results := make(chan error)
	for range 4 {
		go func() {
			_, err := h.Verify(ctx, "pbkdf2:sha256:2147483647"+zeros32, "pw")
			results <- err
		}()
	}
	if err := <-results; !errors.Is(err, ErrBusy) {
		t.Errorf("the fourth caller got %v", err)
	}
	if err := h.VerifyUnknown(ctx, "pw"); !errors.Is(err, ErrBusy) {
		t.Errorf("an unknown user got %v, unlike a known one", err)
	}
	cancel()
	for range 3 {
		if err := <-results; !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled caller got %v", err)
		}
	}
	if _, err := h.Hash(t.Context(), "pw"); err != nil {
		t.Errorf("after the queue emptied: %v", err)
	}
}

func TestScryptWaitsForMemory(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	synctest.Test(t, func(t *testing.T) {
		h := newHasher(t, Config{Method: "scrypt:1024:8:1", MemoryBudget: 3 << 20})
		release, err := h.admission.enter(t.Context(), 2<<20)
		if err != nil {
			t.Fatal(err)
		}
		ctx, hangUp := context.WithCancel(t.Context())
		patient, impatient := make(chan error, 1), make(chan error, 1)
		go func() { patient <- h.VerifyUnknown(t.Context(), "pw") }()
		go func() { impatient <- h.VerifyUnknown(ctx, "pw") }()
		synctest.Wait()
		if len(patient)+len(impatient) > 0 {
			t.Fatal("a hash of over 1 MiB ran with 1 MiB free")
		}
		if _, err := h.Verify(t.Context(), intact, "pw"); err != nil {
			t.Errorf("PBKDF2 meanwhile: %v", err)
		}
		hangUp()
		if err := <-impatient; !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled while waiting: %v", err)
		}
		release()
		if err := <-patient; err != nil || h.admission.pending.Load() != 0 {
			t.Errorf("got %v, with %d still pending", err, h.admission.pending.Load())
		}
	})
}

// scrypt's allocation shows how much work was done, without a clock.
func TestUnknownUsersCostTheSame(t *testing.T) {
	h := newHasher(t, Config{Method: "scrypt:4096:8:1"})
	for like, wantMiB := range map[string]uint64{"": 4, "damaged": 4, "scrypt:8192:8:1" + zeros64: 8, intact: 0, "plain$$pw": 0} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := h.VerifyUnknownLike(t.Context(), like, "pw")
		runtime.ReadMemStats(&after)
		if got := (after.TotalAlloc - before.TotalAlloc) >> 20; got != wantMiB || err != nil {
			t.Errorf("like %.20q: worked through %d MiB, want %d (%v)", like, got, wantMiB, err)
		}
	}
}
