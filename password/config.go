package password

import (
	"cmp"
	"crypto/fips140"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"

	"github.com/hotpath/hotpath/internal/crypto/arena"
	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

// DefaultMethod is what werkzeug 3.0 and 3.1 write.
const DefaultMethod = "scrypt:32768:8:1"

const (
	defaultMaxIterations = 10_000_000
	defaultMaxScryptWork = 1 << 23
	defaultMaxBcryptCost = 16
	defaultMaxArgon2Work = 1 << 22
	defaultMaxMemory     = 320 << 20 // admits scrypt:262144:8:1
)

// Config configures a [Hasher]. A zero field takes its default.
type Config struct {
	// Method is the form of new hashes:
	//
	//	scrypt:N:r:p                  werkzeug
	//	pbkdf2:HASH:ITERATIONS        werkzeug
	//	django:pbkdf2_sha256:ITERATIONS, django:pbkdf2_sha1:ITERATIONS
	//	django:scrypt:N:r:p
	//	django:argon2:KIB:PASSES:LANES
	//	django:bcrypt:COST, django:bcrypt_sha256:COST
	//	bcrypt:COST
	//	argon2id:KIB:PASSES:LANES
	//
	// Without its numbers a method takes those of werkzeug 3.1, Django 5.2,
	// bcrypt or argon2-cffi, and "django" alone is Django's default. The default
	// is [DefaultMethod], which werkzeug reads from 2.3 on; with
	// FlaskBcryptLongPasswords it is "bcrypt", and with FlaskSecurity "argon2id".
	Method string

	// FlaskBcryptLongPasswords is Flask-Bcrypt's BCRYPT_HANDLE_LONG_PASSWORDS:
	// a $2b$ hash is then of the password's SHA-256 in hex.
	FlaskBcryptLongPasswords bool
	// FlaskSecurity is set for a table that Flask-Security wrote.
	FlaskSecurity *FlaskSecurity

	// MaxIterations caps PBKDF2's count. The default is 10,000,000.
	MaxIterations int
	// MaxScryptWork caps scrypt's N*r*p, in which an N below 1,024 counts as
	// 1,024. The default is 8,388,608, or 32 times DefaultMethod.
	MaxScryptWork int64
	// MaxBcryptCost caps bcrypt's cost. The default is 16.
	MaxBcryptCost int
	// MaxArgon2Work caps argon2's m*t, in which an m below 1,024 counts as 1,024.
	// The default is 4,194,304, or 20 times Django's.
	MaxArgon2Work int64
	// MaxMemory caps the bytes for one hash. The default is 320 MiB, or
	// MemoryBudget if that is less.
	MaxMemory int64

	// MemoryBudget caps the bytes that all hashes hold at once, with the scrypt
	// tables that are kept for reuse; a hash waits until it fits. The default is
	// 128 MiB a core, and at least 512 MiB and MaxMemory.
	MemoryBudget int64
	// MaxPending caps the hashes running or waiting; one more gets [ErrBusy]
	// at once. Below 16 a core, PBKDF2's lanes may not fill. The default is
	// 64 a core, and at least 1,024.
	MaxPending int

	// ColumnWidth is the most characters that the database holds of a hash.
	// If Method needs more, Hash fails, and VerifyAndUpgrade skips the upgrade
	// and logs that once. The default is no limit.
	ColumnWidth int
	// Logger gets that one warning. The default is [slog.Default].
	Logger *slog.Logger

	// Stdlib is for measuring the gain, not for production. It hashes with
	// crypto/pbkdf2 and golang.org/x/crypto/scrypt as soon as asked, as a plain
	// port would: no queue, memory budget or cancellation. The caps still hold.
	Stdlib bool
}

type caps struct{ iterations, scryptWork, bcryptCost, argon2Work, memory int64 }

var noCaps = caps{math.MaxInt, math.MaxInt64, math.MaxInt, math.MaxInt64, math.MaxInt64}

func (c Config) withDefaults() (Config, error) {
	if min(c.MaxIterations, c.MaxPending, c.MaxBcryptCost, c.ColumnWidth) < 0 || min(c.MaxScryptWork, c.MaxArgon2Work, c.MaxMemory, c.MemoryBudget) < 0 {
		return c, errors.New("password: a limit in Config is negative")
	}
	switch s := c.FlaskSecurity; {
	case s == nil && c.FlaskBcryptLongPasswords:
		c.Method = cmp.Or(c.Method, "bcrypt")
	case s == nil:
		c.Method = cmp.Or(c.Method, DefaultMethod)
	case c.FlaskBcryptLongPasswords:
		return c, errors.New("password: a bcrypt hash cannot have the pre-hashes of both Flask-Bcrypt and Flask-Security")
	case s.Salt == "":
		return c, errors.New("password: Flask-Security's salt is empty")
	case fips140.Enforced() && len(s.Salt) < 112/8:
		return c, errors.New("password: Flask-Security's salt is too short a key for FIPS 140-only mode")
	default:
		c.FlaskSecurity = &FlaskSecurity{s.Salt, slices.Clone(s.SingleHash), s.Normalise}
		c.Method = cmp.Or(c.Method, "argon2id")
	}
	c.MaxBcryptCost = cmp.Or(c.MaxBcryptCost, defaultMaxBcryptCost)
	c.MaxArgon2Work = cmp.Or(c.MaxArgon2Work, defaultMaxArgon2Work)
	c.MaxIterations = cmp.Or(c.MaxIterations, defaultMaxIterations)
	c.MaxScryptWork = cmp.Or(c.MaxScryptWork, defaultMaxScryptWork)
	c.MemoryBudget = cmp.Or(c.MemoryBudget, max(arena.DefaultBudget(), c.MaxMemory))
	c.MaxMemory = min(cmp.Or(c.MaxMemory, defaultMaxMemory), c.MemoryBudget)
	c.MaxPending = cmp.Or(c.MaxPending, lanes.DefaultMaxPending())
	return c, nil
}

func (c caps) check(m method) error {
	switch {
	case m.iterations > c.iterations:
		return fmt.Errorf("%w: %d iterations, and the cap is %d", ErrTooCostly, m.iterations, c.iterations)
	case m.memory() > c.memory:
		return fmt.Errorf("%w: %s needs %d bytes of memory, and the cap is %d", ErrTooCostly, m, m.memory(), c.memory)
	case m.scryptWork() > c.scryptWork:
		return fmt.Errorf("%w: %s is %d units of work, and the cap is %d", ErrTooCostly, m, m.scryptWork(), c.scryptWork)
	case m.argon2Work() > c.argon2Work:
		return fmt.Errorf("%w: %s is %d units of work, and the cap is %d", ErrTooCostly, m, m.argon2Work(), c.argon2Work)
	case m.cost > c.bcryptCost:
		return fmt.Errorf("%w: a bcrypt cost of %d, and the cap is %d", ErrTooCostly, m.cost, c.bcryptCost)
	}
	return nil
}
