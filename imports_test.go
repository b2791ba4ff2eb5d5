package hotpath_test

import (
	"os/exec"
	"strings"
	"testing"
)

const module = "github.com/hotpath/hotpath/"

// The library must not bring the command's dependencies into a user's build.
func TestLibraryImports(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		name := strings.TrimPrefix(paths[0], module)
		if folder, _, _ := strings.Cut(name, "/"); folder == "cmd" || folder == "internal" || folder == "examples" {
			continue
		}
		checked++
		for _, path := range paths[1:] {
			host, _, _ := strings.Cut(path, "/")
			if strings.Contains(host, ".") && !strings.HasPrefix(path, module) && !strings.HasPrefix(path, "golang.org/x/") && !strings.HasPrefix(path, "github.com/klauspost/cpuid/") {
				t.Errorf("%s imports %s", name, path)
			}
		}
	}
	if checked < 3 {
		t.Errorf("found only %d library packages", checked)
	}
}
