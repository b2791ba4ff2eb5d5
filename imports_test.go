package hotpath_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/hotpath/hotpath/internal/testenv"
)

const module = "github.com/hotpath/hotpath/"

// dependencies maps each package, by its folder, to all that it imports, directly or not.
func dependencies(t *testing.T) map[string][]string {
	out := testenv.Must(exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output())
	all := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		all[strings.TrimPrefix(paths[0], module)] = paths[1:]
	}
	return all
}

// The library must not bring the command's dependencies into a user's build.
func TestLibraryImports(t *testing.T) {
	checked := 0
	for name, paths := range dependencies(t) {
		if folder, _, _ := strings.Cut(name, "/"); folder == "cmd" || folder == "internal" || folder == "examples" {
			continue
		}
		checked++
		for _, path := range paths {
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

// These are ARCHITECTURE.md's tables, from the top down.
var (
	serviceLayers = [][]string{
		{"internal/service/server"},
		{"internal/service/middleware", "internal/service/throttle", "internal/service/settings", "internal/service/logging"},
		{"internal/users/importer", "internal/users/audit", "internal/users/cost"},
		{"internal/users/store", "internal/users/table"},
		{"password"},
		{"scrypt", "internal/crypto/scryptcore"},
		{"pbkdf2", "x/pbkdf2"},
		{"cbchmac", "cbc", "digest"},
		{"internal/crypto/arena"},
		{"internal/crypto/pbkdf2sha", "internal/crypto/romix", "internal/crypto/aescbc", "internal/crypto/shortsha"},
		{"internal/crypto/lanes", "internal/crypto/cpu"},
	}
	measuringLayers = [][]string{
		{"internal/measure/report"},
		{"internal/measure/load", "internal/measure/bench"},
		{"internal/measure/profile"},
		{"internal/measure/result"},
	}
)

func TestImportsRunOneWay(t *testing.T) {
	all := dependencies(t)
	forbid := func(importers, imported []string) {
		for _, name := range importers {
			if all[name] == nil {
				t.Fatalf("there is no package %s", name)
			}
			for _, other := range imported {
				if slices.Contains(all[name], module+other) {
					t.Errorf("%s imports %s", name, other)
				}
			}
		}
	}
	for _, layers := range [][][]string{serviceLayers, measuringLayers} {
		for i, layer := range layers {
			forbid(layer, slices.Concat(layers[:i]...))
		}
	}
	service, measuring := slices.Concat(serviceLayers...), slices.Concat(measuringLayers...)
	forbid(service, measuring)
	forbid(measuring, service)
	// A report is drawn from results alone, and the lanes know no algorithm.
	forbid([]string{"internal/measure/report"}, []string{"internal/measure/load", "internal/measure/bench", "internal/measure/profile"})
	forbid([]string{"internal/crypto/lanes"}, service)
}
