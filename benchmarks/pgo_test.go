package benchmarks

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/hotpath/hotpath/internal/testenv"
)

// BenchmarkPGO builds ./pgo with and without the default.pgo that `hotpath profile --pgo` makes from two of its profiles.
func BenchmarkPGO(b *testing.B) {
	hotpath, folder := buildProgram(b, "..", "./cmd/hotpath"), b.TempDir()
	run := func(command ...string) []byte {
		process := exec.CommandContext(b.Context(), command[0], command[1:]...)
		process.Dir = folder
		return testenv.Must(process.Output())
	}
	testenv.Must(0, os.WriteFile(filepath.Join(folder, "main.go"), testenv.Must(os.ReadFile("pgo/main.go")), 0o600))
	plain, optimised := filepath.Join(folder, "plain.exe"), filepath.Join(folder, "optimised.exe")
	run("go", "mod", "init", "example.com/pgo")
	run("go", "build", "-o", plain)
	run(plain, "-o", "1.pprof", "-duration", "5s")
	run(plain, "-o", "2.pprof", "-duration", "5s")
	run(hotpath, "profile", "--pgo", "default.pgo", "1.pprof", "2.pprof")
	run("go", "build", "-o", optimised)
	if settings := run("go", "version", "-m", optimised); !bytes.Contains(settings, []byte("default.pgo")) {
		b.Fatalf("go build did not use the profile: %s", settings)
	}
	turnOf := func(program string) func() float64 {
		return func() float64 {
			return testenv.Must(strconv.ParseFloat(string(bytes.TrimSpace(run(program, "-duration", "250ms"))), 64))
		}
	}
	alternate(b, "ns/request", rival{"pgo", turnOf(optimised)}, rival{"plain", turnOf(plain)})
}
