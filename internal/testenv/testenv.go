// Package testenv holds what the tests of several packages share: checks, guard
// pages, kernel switches, and the outside programs that hotpath is checked against.
//
// Without such a program a test skips, so that Go alone passes the suite, unless
// HOTPATH_TEST_TOOLS names the folder that .ci/install filled.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

func tools() string { return os.Getenv("HOTPATH_TEST_TOOLS") }

// Missing ends a test that lacks something it needs.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if tools() != "" {
		tb.Fatalf("needs %s", what)
	}
	tb.Skipf("needs %s", what)
}

// Program returns the path of a program.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name)
	}
	return path
}
