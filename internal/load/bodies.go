package load

import (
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
		return nil, fmt.Errorf("%s is not text in UTF-8, UTF-16 or GBK; save it as UTF-8, or send one binary body with --body @FILE", path)
	}
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			continue
		} else if len(bodies) == MaxBodies {
			return nil, fmt.Errorf("%s has more than %d bodies", path, MaxBodies)
		}
		bodies = append(bodies, []byte(strings.TrimSuffix(line, "\n")))
	}
	if len(bodies) == 0 {
		return nil, fmt.Errorf("%s has no bodies; write one on each line", path)
	}
	// Sent line by line, such a file would only measure the server's refusals.
	if first := strings.TrimSpace(string(bodies[0])); first == "[" || first == "{" || strings.HasPrefix(first, "[{") && strings.HasSuffix(first, ",") {
		return nil, fmt.Errorf("%s is JSON spread over several lines; write one body on each line, as `jq -c '.[]'` does", path)
	}
	return bodies, nil
}
