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
	python := filepath.Join(tools(), "venv", "bin", "python")
	if _, err := os.Stat(python); tools() == "" || err != nil {
		Missing(tb, "Python's packages from .ci/install")
	}
	cmd := exec.CommandContext(tb.Context(), python, append([]string{script}, arguments...)...) //nolint:gosec // The test names the script.
	cmd.Env = append(os.Environ(), "PYTHONUTF8=1")
	cmd.Stderr = os.Stderr
	return cmd
}
