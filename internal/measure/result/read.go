package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hotpath/hotpath/internal/textfile"
)

// Limits on what is read.
const (
	MaxFileSize  = 64 << 20
	MaxLevels    = 200
	MaxRepeats   = 100
	maxRows      = 2000
	maxLineBytes = 4096
	maxFigure    = 1e15 // Sums of such counts cannot overflow.
)

var errTooManyLevels = fmt.Errorf("it has more than %d levels", MaxLevels)

// Read opens a run file, a .dat file or saved wrk output, told apart by content.
// A run from a file with no name in it is called name.
func Read(path, name string) (*Run, error) {
	data, err := textfile.ReadBytes(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	run, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if run.Name == "" {
		run.Name = name
	}
	return run, nil
}

// Parse is [Read] on a file's content. The run has at least one level.
func Parse(data []byte) (*Run, error) {
	text, err := textfile.Text(data)
	if err != nil {
		return nil, errors.New("its encoding cannot be told; save it as UTF-8")
	}
	var run *Run
	switch trimmed := strings.TrimSpace(text); {
	case trimmed == "":
		return nil, errors.New("the file is empty")
	case strings.ContainsRune(text, 0):
		return nil, errors.New("it is not text; give a .json or .dat file of a run, or saved wrk output")
	case trimmed[0] == '{':
		run, err = parseJSON(text)
	case strings.Contains(text, `"levels"`):
		return nil, errors.New("it looks like a run file, but has other text before its JSON")
	case wrkStart.MatchString(text):
		run, err = parseWrk(text)
	default:
		run, err = parseDat(text)
	}
	switch {
	case err != nil:
		return nil, err
	case len(run.Levels) > MaxLevels:
		return nil, errTooManyLevels
	case len(run.Levels) > 0:
		return run, nil
	case len(run.Rejected) > 0:
		return nil, fmt.Errorf("it has no usable result: %s", strings.Join(run.Rejected[:min(len(run.Rejected), 5)], "; "))
	}
	return nil, errors.New("it has no results; give a .json or .dat file of a run, or saved wrk output")
}

func parseJSON(text string) (*Run, error) {
	var outline struct {
		Format           int
		Source           string
		Levels, Baseline []struct{ Repeats []struct{} }
	}
	// Empty structs take no memory, so a file past the limits is refused before it costs any.
	err := json.Unmarshal([]byte(text), &outline)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: the JSON is damaged: %w", 1+strings.Count(text[:syntax.Offset], "\n"), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field == "Format" {
		return nil, fmt.Errorf("format cannot be a %s", wrong.Value)
	}
	switch {
	case outline.Format > Format:
		return nil, fmt.Errorf("it has format %d, and this hotpath reads up to %d; upgrade it", outline.Format, Format)
	case outline.Format < 1:
		return nil, errors.New(`it is not a run file of hotpath's, which has "format": 1`)
	case max(len(outline.Levels), len(outline.Baseline)) > MaxLevels:
		return nil, errTooManyLevels
	}
	mostRepeats := MaxRepeats
	if outline.Source != FromHotpath { // Every row of another tool's file may be a repeat.
		mostRepeats = maxRows
	}
	for _, level := range slices.Concat(outline.Levels, outline.Baseline) {
		if len(level.Repeats) > mostRepeats {
			return nil, fmt.Errorf("a level has more than %d repeats", mostRepeats)
		}
	}
	run := new(Run)
	if err := json.Unmarshal([]byte(text), run); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, fmt.Errorf("%s cannot be a %s", wrong.Field, wrong.Value)
		}
		return nil, err
	}
	if s := run.Shard; s != (Shard{}) && (s.Index < 0 || s.Index >= s.Count) {
		return nil, fmt.Errorf("there is no shard %d/%d", s.Index, s.Count)
	}
	run.Levels, run.Baseline = run.keepPossible("level", run.Levels), run.keepPossible("baseline level", run.Baseline)
	return run, nil
}

func (r *Run) keepPossible(what string, levels []Level) (kept []Level) {
	for i, level := range levels {
		why := level.impossible()
		if why == "" && r.Shard.Count == 0 && Find(kept, level.Load) != nil {
			why = "it is there twice"
		}
		if why == "" {
			kept = append(kept, level)
		} else {
			r.Rejected = append(r.Rejected, fmt.Sprintf("%s %d (%s): %s", what, i+1, level.Label(), why))
		}
	}
	return kept
}
