package password

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/hotpath/hotpath/internal/crypto/arena"
)

// A Hasher writes new hashes by one method, and verifies hashes of every
// supported method, within limits on cost, memory and queue length. Create one
// with [New] and share it. It is safe for concurrent use, and its limits apply
// to all its callers together.
//
// A call returns ctx.Err() soon after ctx ends, whether it is waiting or hashing.
type Hasher struct {
	config     Config
	caps       caps
	method     method
	memory     *arena.Arena
	pending    atomic.Int64
	tooWide    error // set if method's hashes do not fit config.ColumnWidth
	warnNarrow sync.Once
}

// New returns a Hasher. It returns an error if config is invalid: for example,
// if a limit is negative, or config.Method is unknown, weak, exceeds the caps
// or is one that config.FlaskSecurity does not read.
func New(config Config) (*Hasher, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	h := &Hasher{
		config: config,
		caps:   caps{int64(config.MaxIterations), config.MaxScryptWork, int64(config.MaxBcryptCost), config.MaxArgon2Work, config.MaxCryptWork, config.MaxMemory},
		memory: arena.Default,
	}
	if config.MemoryBudget > 0 {
		h.memory = arena.New(config.MemoryBudget)
	}
	if h.method, err = parseWritableMethod(config.Method, h.caps); err == nil {
		err = config.FlaskSecurity.checkReads(h.method)
	}
	if err != nil {
		return nil, fmt.Errorf("%w (in the method for new hashes, %q)", err, config.Method)
	}
	if width := len(newRecord(h.method).String()); config.ColumnWidth > 0 && width > config.ColumnWidth {
		h.tooWide = fmt.Errorf("password: a %s hash has %d characters and the column holds %d", h.method, width, config.ColumnWidth)
	}
	return h, nil
}

// Hash returns a new hash of password by the configured method, with a random
// salt. Plain bcrypt ignores everything after 72 bytes, so with that method Hash
// returns [ErrTooLong] for a longer password.
func (h *Hasher) Hash(ctx context.Context, password string) (string, error) {
	if err := cmp.Or(checkRequest(ctx, password), h.tooWide); err != nil {
		return "", err
	}
	r := newRecord(h.method)
	err := h.admit(ctx, h.method, func(ctx context.Context) (err error) {
		r, err = h.method.algorithm.(slowAlgorithm).hash(ctx, h, r, h.config.prehash(h.method, password))
		return err
	})
	if err != nil {
		return "", err
	}
	return r.String(), nil
}

// Verify reports whether password matches hash. For a wrong password it returns
// (false, nil). An error means that the check could not be made.
func (h *Hasher) Verify(ctx context.Context, hash, password string) (bool, error) {
	if err := checkRequest(ctx, password); err != nil {
		return false, err
	}
	r, err := parse(hash, h.caps)
	if err != nil {
		return false, err
	}
	return h.matches(ctx, r, password)
}

// Check is like [Inspect], but also applies this Hasher's caps. It returns an
// error for exactly the hashes that Verify would refuse to read. Verify may still
// refuse a long password: see Config.MaxCryptWork.
func (h *Hasher) Check(hash string) (Info, error) { return inspect(hash, h.caps) }

// NeedsRehash reports whether hash should be replaced. That is so if it is weak
// or unreadable, or if it has a different format, a different algorithm or a
// lower cost than the configured method. A higher cost alone is not a reason.
func (h *Hasher) NeedsRehash(hash string) bool {
	r, err := parse(hash, noCaps)
	return err != nil || r.hasPassword() && !r.covers(h.method)
}

// VerifyAndUpgrade is like Verify. In addition, if the password matches and hash
// needs a rehash, it returns a new hash to store. Otherwise upgraded is empty.
// If the new hash cannot be made now, for example because the queue is full,
// the login still succeeds and a later one can upgrade the hash.
//
// Store upgraded only if the row still holds hash. Otherwise it could undo a
// change of password.
func (h *Hasher) VerifyAndUpgrade(ctx context.Context, hash, password string) (ok bool, upgraded string, err error) {
	if ok, err = h.Verify(ctx, hash, password); !ok || !h.NeedsRehash(hash) {
		return ok, "", err
	}
	if h.tooWide != nil {
		h.warnNarrow.Do(func() {
			cmp.Or(h.config.Logger, slog.Default()).Warn("hashes are not being upgraded", "cause", h.tooWide)
		})
	}
	upgraded, _ = h.Hash(ctx, password)
	return true, upgraded, nil
}

// VerifyUnknown does the work of checking password against a hash of the
// configured method. Call it when the user does not exist, so that the login
// takes as long as a wrong password and can fail with the same errors. Refuse
// the login whatever it returns.
func (h *Hasher) VerifyUnknown(ctx context.Context, password string) error {
	return h.VerifyUnknownLike(ctx, "", password)
}

// VerifyUnknownLike is like VerifyUnknown, but does the work of checking the
// stored hash like. Use it if the stored hashes do not use the configured method.
// It takes only the method and the lengths of the salt and digest from like. If
// like is unreadable, it uses the configured method.
func (h *Hasher) VerifyUnknownLike(ctx context.Context, like, password string) error {
	if err := checkRequest(ctx, password); err != nil {
		return err
	}
	decoy, err := parse(like, h.caps)
	if err != nil {
		decoy = newRecord(h.method)
	}
	_, err = h.matches(ctx, decoy.blank(), password)
	return err
}

// matches waits for its turn, and then reports whether password matches r.
func (h *Hasher) matches(ctx context.Context, r record, password string) (bool, error) {
	usable := r.unusable == ""
	if !r.hasPassword() { // The refusal must take as long as a wrong password.
		r = newRecord(h.method)
	}
	var match bool
	err := h.admit(ctx, r.method, func(ctx context.Context) (err error) {
		match, err = r.algorithm.verify(ctx, h, r, h.config.prehash(r.method, password))
		return err
	})
	return match && usable, err
}

func checkRequest(ctx context.Context, password string) error {
	if len(password) > MaxLength {
		return ErrTooLong
	}
	return ctx.Err()
}
