package testenv

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"
)

// Must returns the value of a call that the test needs to succeed.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Eventually ends the test unless holds reports true within a minute.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatal("gave up waiting until ", what)
		}
	}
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
	SkipIfBuildAllocates(tb)
	if n := testing.AllocsPerRun(20, f); n != 0 {
		tb.Errorf("%s makes %v allocations", what, n)
	}
}

// SkipIfBuildAllocates skips under BoringCrypto, and under the race detector, where a sync.Pool drops items at random.
func SkipIfBuildAllocates(tb testing.TB) {
	tb.Helper()
	if info, ok := debug.ReadBuildInfo(); ok && slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-race" || s.Key == "GOEXPERIMENT" && strings.Contains(s.Value, "boringcrypto")
	}) {
		tb.Skip("this build allocates")
	}
}
