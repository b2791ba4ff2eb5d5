// Package bench runs Go benchmarks under several toolchains or commits, or reads
// their saved output, and says which got slower or allocate more.
package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/perf/benchfmt"

	"github.com/hotpath/hotpath/internal/textfile"
)

// Limits on one side's results.
const (
	MaxFileSize   = 64 << 20
	MaxBenchmarks = 10_000
	MaxRuns       = 1000
	maxUnits      = 32
	maxFigure     = 1e30
)

// A Set holds the results of one side: one toolchain at one commit, or one saved file.
type Set struct {
	Label string
	// Text is the output that the results were read from.
	Text       []byte
	order      []id
	benchmarks map[id]*samples
	machines   []string
}

type id struct{ pkg, name string }

type samples struct {
	units      []string
	values     map[string][]float64
	iterations int // of the latest run
}

func newSet(label string) *Set { return &Set{Label: label, benchmarks: map[id]*samples{}} }

// Read opens the saved output of `go test -bench`, with or without -json.
func Read(path string) (*Set, error) {
	data, err := textfile.ReadBytes(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	set := newSet(path)
	text, err := textfile.Text(data)
	if err != nil || strings.ContainsRune(text, 0) {
		err = errors.New("it is not text; give the saved output of `go test -bench . -benchmem`")
	} else if text, err = plainOutput(text); err == nil {
		err = set.read(text)
	}
	if err == nil && len(set.order) == 0 {
		err = errors.New("it has no benchmark results; give the saved output of `go test -bench . -benchmem`")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return set, nil
}

var (
	colour     = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)
	timestamp  = regexp.MustCompile(`^(.*\t)?\d{4}-\d\d-\d\dT[\d:.]+Z `)
	resultLine = regexp.MustCompile(`^Benchmark\S*\s+\d`)
	measured   = regexp.MustCompile(`\d\s+(ns|B|allocs)/op\b`)
	failure    = regexp.MustCompile(`^(--- FAIL: |FAIL(\s|$))`)
)

// plainOutput removes the formatting that -json, a terminal, a CI log or a web page adds to
// the output. It keeps the line numbers the same.
func plainOutput(text string) (string, error) {
	var out strings.Builder
	unfinished := map[string]string{} // -json splits lines, and interleaves packages
	number := 0
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(strings.Map(func(r rune) rune {
			if r == '\u200b' || r == '\ufeff' {
				return -1
			} else if r > unicode.MaxASCII && unicode.IsSpace(r) {
				return ' '
			}
			return r
		}, timestamp.ReplaceAllString(colour.ReplaceAllString(line, ""), "")))
		if strings.HasPrefix(line, `{"`) && strings.Contains(line, `"Action"`) {
			var event struct{ Package, Output string }
			if json.Unmarshal([]byte(line), &event) != nil {
				return "", fmt.Errorf("line %d: the JSON is damaged", number)
			}
			if line = unfinished[event.Package] + event.Output; !strings.HasSuffix(line, "\n") && len(line) < 1<<16 {
				unfinished[event.Package], line = line, ""
			} else {
				delete(unfinished, event.Package)
			}
		}
		if line = strings.TrimSpace(line); failure.MatchString(line) {
			return "", fmt.Errorf("line %d: the run failed, so its results are incomplete", number)
		}
		out.WriteString(line + "\n")
	}
	return out.String(), nil
}

// read adds the results in some output. A result that cannot be read is an error,
// since leaving it out could hide a regression.
func (s *Set) read(text string) error {
	lines := strings.Split(text, "\n")
	name := ""
	for i, line := range lines {
		fields := strings.Fields(line)
		switch {
		case resultLine.MatchString(line) && measured.MatchString(line):
			name = ""
		case strings.HasPrefix(line, "Benchmark") && len(fields) > 0 && !measured.MatchString(line) && !isResult(fields):
			// What a benchmark prints comes between its name and its figures.
			if name, lines[i] = fields[0], ""; len(fields) > 1 && resultLine.MatchString(line) && i >= len(lines)-2 {
				return fmt.Errorf("line %d: the result is truncated", i+1)
			}
		case name != "" && measured.MatchString(line) && isResult(append([]string{name}, fields...)):
			lines[i], name = name+" "+line, ""
		case measured.MatchString(line) && !strings.Contains(line, ".go:"):
			return fmt.Errorf("line %d: a result is not in the format that `go test -bench` writes", i+1)
		case !isResult(fields) && !strings.HasPrefix(line, "pkg:") && !strings.HasPrefix(line, "cpu:"):
			lines[i] = "" // Logs can be longer than the reader's buffer.
		}
	}
	reader := benchfmt.NewReader(strings.NewReader(strings.Join(lines, "\n")), "")
	for reader.Scan() {
		var err error
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			err = fmt.Errorf("%s; a result is not in the format that `go test -bench` writes", record.Msg)
		case *benchfmt.Result:
			err = s.addResult(record)
		}
		if _, line := reader.Result().Pos(); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
	return reader.Err()
}

var (
	wholeNumber = regexp.MustCompile(`^\d+$`)
	anyNumber   = regexp.MustCompile(`^[-+]?[\d.]`)
)

// isResult recognises a result by its shape, whatever its units.
func isResult(fields []string) bool {
	return len(fields) >= 4 && len(fields)%2 == 0 && strings.HasPrefix(fields[0], "Benchmark") && wholeNumber.MatchString(fields[1]) && anyNumber.MatchString(fields[2])
}

func (s *Set) addResult(r *benchfmt.Result) error {
	if cpu := r.GetConfig("cpu"); cpu != "" && len(s.machines) < 2 && !slices.Contains(s.machines, cpu) {
		s.machines = append(s.machines, cpu)
	}
	key := id{r.GetConfig("pkg"), r.Name.String()}
	for _, value := range r.Values {
		if value.OrigUnit != "" {
			value.Value, value.Unit = value.OrigValue, value.OrigUnit
		}
		if !(value.Value >= -maxFigure && value.Value <= maxFigure) || value.Value < 0 && canRegress(value.Unit) {
			if canRegress(value.Unit) {
				return fmt.Errorf("%v %s is impossible", value.Value, value.Unit)
			}
			continue // A custom metric can be NaN, for example if it is a ratio.
		}
		if err := s.add(key, value.Unit, value.Value); err != nil {
			return err
		}
		s.benchmarks[key].iterations = r.Iters
	}
	return nil
}

func (s *Set) add(key id, unit string, value float64) error {
	b := s.benchmarks[key]
	if b == nil {
		b = &samples{values: map[string][]float64{}}
		s.benchmarks[key], s.order = b, append(s.order, key)
	}
	if b.values[unit] == nil {
		b.units = append(b.units, unit)
	}
	if b.values[unit] = append(b.values[unit], value); len(s.order) > MaxBenchmarks || len(b.values[unit]) > MaxRuns || len(b.units) > maxUnits {
		return fmt.Errorf("the results exceed the limit of %d benchmarks, each with %d runs and %d units", MaxBenchmarks, MaxRuns, maxUnits)
	}
	return nil
}
