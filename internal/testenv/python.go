package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Python returns a command that runs a script with the packages that
// .ci/install put in its virtual environment.
func Python(tb testing.TB, script string, arguments ...string) *exec.Cmd {
	tb.Helper()
	return python(tb, installed(tb, "venv/bin/python"), append([]string{script}, arguments...)...)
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

// withPackages is for packages whose versions clash with the virtual environment's.
func withPackages(tb testing.TB, folder, script string) *exec.Cmd {
	tb.Helper()
	cmd := python(tb, Program(tb, "python3"), "-W", "ignore", script)
	cmd.Env = append(cmd.Env, "PYTHONPATH="+installed(tb, folder))
	return cmd
}

func python(tb testing.TB, program string, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(tb.Context(), program, arguments...) //nolint:gosec // The test names the script.
	cmd.Env, cmd.Stderr = append(os.Environ(), "PYTHONUTF8=1"), os.Stderr
	return cmd
}

// installed returns the path of something that .ci/install made.
func installed(tb testing.TB, name string) string {
	tb.Helper()
	path := filepath.Join(tools(), name)
	if _, err := os.Stat(path); tools() == "" || err != nil {
		Missing(tb, name+" from .ci/install")
	}
	return path
}
