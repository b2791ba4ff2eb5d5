package testenv

import (
	"testing"
	"unsafe"
)

// AgainstDeadPage returns n values that touch an unreadable page at their start
// or end.
func AgainstDeadPage[T any](tb testing.TB, n int, atEnd bool) []T {
	tb.Helper()
	size := n * int(unsafe.Sizeof(*new(T)))
	usable := Guarded(tb, size)
	if atEnd {
		usable = usable[len(usable)-size:]
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&usable[0])), n) //nolint:gosec // usable has room for them.
}
