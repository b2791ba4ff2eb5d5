package password

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"

	"github.com/hotpath/hotpath/internal/lanes"
)

// DefaultMethod is what werkzeug 3.0 and 3.1 write.
const DefaultMethod = "scrypt:32768:8:1"

const (
	defaultMaxIterations = 10_000_000
	defaultMaxScryptWork = 1 << 23
	defaultMaxMemory     = 320 << 20 // admits scrypt:262144:8:1

	minDefaultBudget     = 512 << 20
	defaultBudgetPerCore = 64 << 20

	minDefaultPending     = 1024
	defaultPendingPerCore = 64
)

// Config configures a [Hasher]. A zero field takes its default.
type Config struct {
	// Method is the form of new hashes, spelled as for werkzeug:
	// "scrypt:N:r:p" or "pbkdf2:HASH:ITERATIONS". Parameters left off the end
	// take werkzeug 3.1's values. The default is [DefaultMethod], which
	// werkzeug reads from 2.3 on.
	Method string

	// MaxIterations caps PBKDF2's count. The default is 10,000,000.
	MaxIterations int
	// MaxScryptWork caps scrypt's N*r*p, in which an N below 1,024 counts as
	// 1,024. The default is 8,388,608, or 32 times DefaultMethod.
	MaxScryptWork int64
	// MaxMemory caps the bytes for one hash. The default is 320 MiB, or
	// MemoryBudget if that is less.
	MaxMemory int64

	// MemoryBudget caps the bytes in use by all hashes at once; a hash waits
	// until it fits. The default is 64 MiB a core, and at least 512 MiB and
	// MaxMemory.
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

type caps struct{ iterations, scryptWork, memory int64 }

var noCaps = caps{math.MaxInt, math.MaxInt64, math.MaxInt64}

func (c Config) withDefaults() (Config, error) {
	if min(c.MaxIterations, c.MaxPending, c.ColumnWidth) < 0 || min(c.MaxScryptWork, c.MaxMemory, c.MemoryBudget) < 0 {
		return c, errors.New("password: a limit in Config is negative")
	}
	cores := lanes.Cores()
	c.Method = cmp.Or(c.Method, DefaultMethod)
	c.MaxIterations = cmp.Or(c.MaxIterations, defaultMaxIterations)
	c.MaxScryptWork = cmp.Or(c.MaxScryptWork, defaultMaxScryptWork)
	c.MemoryBudget = cmp.Or(c.MemoryBudget, max(minDefaultBudget, int64(cores)*defaultBudgetPerCore, c.MaxMemory))
	c.MaxMemory = min(cmp.Or(c.MaxMemory, defaultMaxMemory), c.MemoryBudget)
	c.MaxPending = cmp.Or(c.MaxPending, max(minDefaultPending, cores*defaultPendingPerCore))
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
	}
	return nil
}
