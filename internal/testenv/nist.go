package testenv

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A Vector is one case of a NIST response file, by field name.
type Vector map[string]string

// NIST reads a CAVP response file from ../shared/data/nist, beside the
// repository. It must be called from a package at the repository's top level.
func NIST(tb testing.TB, name string) []Vector {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "shared", "data", "nist", name)) //nolint:gosec // The test names the file.
	if err != nil {
		Missing(tb, "NIST's test vectors: "+err.Error())
	}
	var vectors []Vector
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(string(text), "\r", ""), "\n\n") {
		vector := Vector{}
		for line := range strings.Lines(paragraph) {
			if field, value, ok := strings.Cut(line, " = "); ok && !strings.ContainsAny(field, "#[") {
				vector[field] = strings.TrimSpace(value)
			}
		}
		if len(vector) > 0 {
			vectors = append(vectors, vector)
		}
	}
	if len(vectors) == 0 {
		tb.Fatalf("%s holds no vectors", name)
	}
	return vectors
}

// Bytes decodes a field that is in hex.
func (v Vector) Bytes(tb testing.TB, field string) []byte {
	tb.Helper()
	b, err := hex.DecodeString(v[field])
	if err != nil || len(b) == 0 {
		tb.Fatalf("no %s in hex in %v", field, v)
	}
	return b
}
