package testenv

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// RandomBytes returns n bytes drawn from random.
func RandomBytes(random *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(random.Uint32()) //nolint:gosec // Any eight bits will do.
	}
	return b
}

// Panics fails the test unless f panics with a message that contains want.
func Panics(tb testing.TB, want string, f func()) {
	tb.Helper()
	defer func() {
		tb.Helper()
		if got := recover(); got == nil || !strings.Contains(fmt.Sprint(got), want) {
			tb.Errorf("got panic %v, want one with %q", got, want)
		}
	}()
	f()
}

// NoAllocations fails the test if f allocates. It skips under the race detector
// and BoringCrypto, which allocate on f's behalf.
func NoAllocations(tb testing.TB, what string, f func()) {
	tb.Helper()
	if info, ok := debug.ReadBuildInfo(); ok && slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-race" || s.Key == "GOEXPERIMENT" && strings.Contains(s.Value, "boringcrypto")
	}) {
		tb.Skip("this build allocates")
	}
	if n := testing.AllocsPerRun(20, f); n != 0 {
		tb.Errorf("%s makes %v allocations", what, n)
	}
}
