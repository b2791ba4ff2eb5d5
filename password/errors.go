package password

import (
	"errors"
	"fmt"
)

// These errors are returned wrapped, with their cause. Test for them with [errors.Is].
var (
	// ErrMalformed means that a stored hash is damaged.
	ErrMalformed = errors.New("password: malformed hash")
	// ErrUnsupported means that a hash uses a method that this package does not support.
	ErrUnsupported = errors.New("password: unsupported hash")
	// ErrTooCostly means that a hash would exceed a limit on work or memory, so
	// it was not computed.
	ErrTooCostly = errors.New("password: too costly")
	// ErrBusy means that Config.MaxPending or Config.MaxWait would be exceeded. Try again later.
	ErrBusy = errors.New("password: too many hashes pending")
	// ErrTooLong means that a password is longer than [MaxLength], or is too long
	// for a new bcrypt hash or for Config.MaxCryptWork. It wraps [ErrTooCostly].
	ErrTooLong = fmt.Errorf("%w: the password is longer than %d bytes", ErrTooCostly, MaxLength)
)

var errUnknownMethod = unsupported("the method is not recognised")

func malformed(format string, arguments ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, arguments...))
}

func unsupported(format string, arguments ...any) error {
	return fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, arguments...))
}

func tooCostly(format string, arguments ...any) error {
	return fmt.Errorf("%w: %s", ErrTooCostly, fmt.Sprintf(format, arguments...))
}

// tooLarge is the error for a cost that no setting of the caps allows.
func tooLarge(what string) error { return tooCostly("%s is too large for any machine", what) }
