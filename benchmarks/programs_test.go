package benchmarks

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/hotpath/hotpath/internal/testenv"
)

// buildProgram returns the path of a package's program.
func buildProgram(b *testing.B, module, pkg string) string {
	binary := filepath.Join(b.TempDir(), filepath.Base(pkg))
	testenv.Must(exec.CommandContext(b.Context(), "go", "build", "-C", module, "-o", binary, pkg).Output())
	return binary
}

// listen starts a server, and returns the URL in its first line of stderr.
func listen(b *testing.B, command ...string) (url string, stop func()) {
	service := exec.CommandContext(b.Context(), command[0], command[1:]...)
	banner := bufio.NewReader(testenv.Must(service.StderrPipe()))
	if err := service.Start(); err != nil {
		b.Fatal(err)
	}
	line := testenv.Must(banner.ReadString('\n'))
	if url = regexp.MustCompile(`http://\S+`).FindString(line); url == "" {
		b.Fatal(line)
	}
	return url, func() {
		_ = service.Process.Kill()
		_ = service.Wait()
	}
}
