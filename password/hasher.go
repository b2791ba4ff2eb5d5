package password

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
)

// A Hasher writes hashes by one method and verifies all of them, within limits
// on cost, memory and queue length. Make one with [New] and share it: it is
// safe for concurrent use, and the limits cover all its callers.
//
// A call returns ctx.Err() if ctx ends while it waits, or runs PBKDF2 or scrypt.
// A bcrypt or argon2 hash that has started runs to its end.
type Hasher struct {
	config     Config
	caps       caps
	method     method
	admission  *admission
	tooWide    error // set if method's hashes do not fit config.ColumnWidth
	warnNarrow sync.Once
}

// New returns a Hasher, or an error if a limit is negative or config.Method is
// unknown, weak or over the caps.
func New(config Config) (*Hasher, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	h := &Hasher{
		config:    config,
		caps:      caps{int64(config.MaxIterations), config.MaxScryptWork, int64(config.MaxBcryptCost), config.MaxArgon2Work, config.MaxMemory},
		admission: newAdmission(config.MaxPending, config.MemoryBudget),
	}
	if h.method, err = parseWritableMethod(config.Method, h.caps); err != nil {
		return nil, fmt.Errorf("%w (in the method for new hashes, %q)", err, config.Method)
	}
	if width := len(newRecord(h.method).String()); config.ColumnWidth > 0 && width > config.ColumnWidth {
		h.tooWide = fmt.Errorf("password: a %s hash has %d characters and the column holds %d", h.method, width, config.ColumnWidth)
	}
	return h, nil
}

// Hash returns a new hash of password by the configured method, with a random
// salt. If the method is plain bcrypt, which would ignore the rest, a password
// over 72 bytes gets [ErrTooLong].
func (h *Hasher) Hash(ctx context.Context, password string) (string, error) {
	if err := cmp.Or(checkRequest(ctx, password), h.tooWide); err != nil {
		return "", err
	}
	r, err := h.newHash(ctx, password)
	if err != nil {
		return "", err
	}
	return r.String(), nil
}

// Verify reports whether password matches hash. A wrong password is
// (false, nil); an error means that the check could not be made.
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

// Check is [Inspect] under this Hasher's caps: it fails for just the hashes
// that Verify would refuse to read.
func (h *Hasher) Check(hash string) (Info, error) { return inspect(hash, h.caps) }

// NeedsRehash reports whether hash is weak or unreadable, has another format or
// algorithm than the configured method, or costs less. One that differs only in
// costing more is kept.
func (h *Hasher) NeedsRehash(hash string) bool {
	r, err := parse(hash, noCaps)
	return err != nil || r.algorithm != algorithmNone && !r.covers(h.method)
}

// VerifyAndUpgrade is Verify, and after a match also returns a new hash to
// store if the old one needs a rehash. Otherwise upgraded is empty. An upgrade
// that cannot be made now, as when the queue is full, is left for a later login
// and does not fail this one.
//
// Store upgraded only where the row still holds hash, so that it cannot undo
// a change of password.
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
// configured method, so that a login for a user who does not exist takes as
// long as a wrong password, and meets the same errors. Refuse the login
// whatever it returns.
func (h *Hasher) VerifyUnknown(ctx context.Context, password string) error {
	return h.VerifyUnknownLike(ctx, "", password)
}

// VerifyUnknownLike is VerifyUnknown at the cost of like, a stored hash, for a
// table whose hashes do not use the configured method. Only the method and the
// lengths are taken from like. If it is unreadable, the configured
// method is used.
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

func checkRequest(ctx context.Context, password string) error {
	if len(password) > MaxLength {
		return ErrTooLong
	}
	return ctx.Err()
}
