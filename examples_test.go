package hotpath_test

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// trivialMethods need no example of their own, if one for their type calls them.
var trivialMethods = []string{"BlockSize", "Error", "String", "Unwrap"}

func TestEveryEntryPointHasAnExample(t *testing.T) {
	packages := publicPackages(t)
	if len(packages) < 7 {
		t.Errorf("found only %d public packages", len(packages))
	}
	for _, p := range packages {
		functions := p.Funcs
		for _, typ := range p.Types {
			functions = append(functions, typ.Funcs...)
			var examples []*doc.Example
			for _, method := range typ.Methods {
				examples = append(examples, checked(method.Examples)...)
			}
			for _, method := range typ.Methods {
				called := slices.Contains(trivialMethods, method.Name) && calls(slices.Concat(examples, checked(typ.Examples)), method.Name)
				if !called && len(checked(method.Examples)) == 0 {
					t.Errorf("%s needs Example%s_%s, with output", p.ImportPath, typ.Name, method.Name)
				}
			}
		}
		for _, function := range functions {
			if len(checked(function.Examples)) == 0 {
				t.Errorf("%s needs Example%s, with output", p.ImportPath, function.Name)
			}
		}
	}
}

// checked drops the examples that go test only compiles.
func checked(examples []*doc.Example) []*doc.Example {
	return slices.DeleteFunc(slices.Clone(examples), func(e *doc.Example) bool { return e.Output == "" })
}

func calls(examples []*doc.Example, method string) bool {
	for _, example := range examples {
		for node := range ast.Preorder(example.Code) {
			if call, ok := node.(*ast.CallExpr); ok {
				if selector, ok := call.Fun.(*ast.SelectorExpr); ok && selector.Sel.Name == method {
					return true
				}
			}
		}
	}
	return false
}

// publicPackages reads every file whatever its build tags, so that the result is the same on any CPU.
func publicPackages(t *testing.T) (packages []*doc.Package) {
	t.Helper()
	private := []string{"benchmarks", "cmd", "examples", "internal", "testdata"}
	err := filepath.WalkDir(".", func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || folder == "." {
			return err
		}
		if name := entry.Name(); slices.Contains(private, name) || strings.ContainsAny(name[:1], "._") {
			return fs.SkipDir
		}
		paths, err := filepath.Glob(filepath.Join(folder, "*.go"))
		if len(paths) == 0 {
			return err
		}
		positions, files := token.NewFileSet(), make([]*ast.File, len(paths))
		for i, path := range paths {
			if files[i], err = parser.ParseFile(positions, path, nil, parser.ParseComments); err != nil {
				return err
			}
		}
		p, err := doc.NewFromFiles(positions, files, filepath.ToSlash(folder))
		if err == nil && p.Name != "main" {
			packages = append(packages, p)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return packages
}
