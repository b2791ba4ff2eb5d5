package load

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hotpath/hotpath/internal/textfile"
)

// Limits on request bodies.
const (
	MaxBodyBytes = 256 << 20
	MaxBodies    = 1_000_000
)

// ReadBodies reads a text file with one request body on each line that is not blank.
func ReadBodies(path string) (bodies [][]byte, err error) {
	data, err := textfile.ReadBytes(path, MaxBodyBytes)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Text(data)
	if err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return nil, fmt.Errorf("%s is not text in UTF-8, or in UTF-16 with a byte order mark; save it as UTF-8, or send one binary body with --body @FILE", path)
	}
	number, hasJSON, firstNotJSON := 0, false, 0
	for line := range strings.Lines(text) {
		number++
		trimmed := strings.TrimSpace(line)
		if trimmed == "" {
			continue
		} else if len(bodies) == MaxBodies {
			return nil, fmt.Errorf("%s has more than %d bodies", path, MaxBodies)
		}
		body := []byte(strings.TrimSuffix(line, "\n"))
		bodies, hasJSON = append(bodies, body), hasJSON || trimmed[0] == '{' || trimmed[0] == '['
		if firstNotJSON == 0 && !json.Valid(body) {
			firstNotJSON = number
		}
	}
	switch {
	case len(bodies) == 0:
		return nil, fmt.Errorf("%s has no bodies; write one on each line", path)
	case hasJSON && firstNotJSON > 0: // A comment or a stray comma would look like a failure of the server.
		return nil, fmt.Errorf("%s: line %d is not a complete JSON value; write one body on each line, as `jq -c` does", path, firstNotJSON)
	}
	return bodies, nil
}
