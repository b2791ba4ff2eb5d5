// Package testenv finds the outside programs that tests check hotpath against.
// Without them a test skips, so that Go alone passes the suite, unless
// HOTPATH_TEST_TOOLS names the folder that .ci/install filled.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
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

// Werkzeug returns a command that runs a Python script with one release of
// werkzeug on its path.
func Werkzeug(tb testing.TB, version, script string) *exec.Cmd {
	tb.Helper()
	return withPackages(tb, "werkzeug-"+version, script)
}

// Hashers returns a command that runs a Python script with Django, passlib,
// bcrypt, argon2-cffi and PyNaCl on its path.
func Hashers(tb testing.TB, script string) *exec.Cmd {
	tb.Helper()
	return withPackages(tb, "hashers", script)
}

func withPackages(tb testing.TB, folder, script string) *exec.Cmd {
	tb.Helper()
	dir := filepath.Join(tools(), folder)
	if _, err := os.Stat(dir); err != nil {
		Missing(tb, folder+" from .ci/install")
	}
	cmd := exec.CommandContext(tb.Context(), Program(tb, "python3"), "-W", "ignore", script) //nolint:gosec // The test names the script.
	cmd.Env = append(os.Environ(), "PYTHONPATH="+dir, "PYTHONUTF8=1")
	cmd.Stderr = os.Stderr
	return cmd
}
