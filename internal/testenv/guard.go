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
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(usable))), n) //nolint:gosec // usable has room for them.
}

// Guard returns a copy of value that touches an unreadable page at its start or
// end. The garbage collector does not see the pointers in it.
func Guard[T any](tb testing.TB, value T, atEnd bool) *T {
	tb.Helper()
	guarded := &AgainstDeadPage[T](tb, 1, atEnd)[0]
	*guarded = value
	return guarded
}
