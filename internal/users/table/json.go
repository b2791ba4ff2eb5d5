package table

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hotpath/hotpath/internal/textfile"
)

var (
	jsonStart   = regexp.MustCompile(`^\s*(?:(?:#|//).*\s*)*(?:\[\s*)?(?:\{\s*["}]|\]\s*$)`)
	jsonInteger = regexp.MustCompile(`^-?\d+$`)
)

func looksLikeJSON(head []byte) bool { return jsonStart.Match(head) }

// readJSON takes objects one to a line, spread over lines, or in an array, as
// sqlite3 -json and MySQL Workbench write them.
func (r *reader) readJSON(text io.Reader) error {
	r.summary.Format = "JSON"
	openArrays := 0
	err := eachRecord(text, cutJSON, func(line int, record []byte) error {
		switch record[0] {
		case '{':
			row, err := r.parseObject(line, record)
			if err != nil {
				return fmt.Errorf("line %d: %w", line, err)
			}
			return r.visit(row)
		case '[':
			openArrays++
		case ']':
			openArrays--
		case '#', '/', ',':
		default:
			if trim(string(record)) != "" {
				return r.visit(Row{Line: line, Err: errors.New("not a JSON object")})
			}
		}
		return nil
	})
	if err == nil && openArrays > 0 {
		return errors.New("the file ends inside a JSON array, so it was cut short")
	}
	return err
}

// cutJSON cuts one object, one piece of punctuation, or else the rest of a line.
func cutJSON(data []byte, atEOF bool) (int, error) {
	const bom = "\ufeff"
	switch {
	case len(data) < len(bom) && !atEOF:
		return 0, nil
	case bytes.HasPrefix(data, []byte(bom)):
		return len(bom), nil
	case bytes.HasPrefix(data, []byte("\r\n")):
		return 2, nil
	case bytes.IndexByte([]byte(" \t\r\n,[]"), data[0]) >= 0:
		return 1, nil
	case data[0] == '{':
		if n := objectLength(data); n > 0 {
			return n, nil
		}
	default:
		if n := bytes.IndexAny(data, "\r\n"); n > 0 {
			return n, nil
		}
	}
	if atEOF {
		return len(data), nil
	}
	return 0, nil
}

// objectLength returns 0 if the object does not end in data. A broken object
// ends with its line, so that the rows after it are still checked.
func objectLength(data []byte) int {
	depth, inString := 0, false
	var last byte
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\n' && inString:
			return i + 1
		case c == '\\' && inString:
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' && depth > 0 && data[i-1] == '\n' && last != ':' && last != '[' && last != ',':
			return i
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
		if i < len(data) && data[i] > ' ' {
			last = data[i]
		}
	}
	return 0
}

func (r *reader) parseObject(line int, record []byte) (Row, error) {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(record, &object); err != nil {
		cause := "the object is not valid JSON"
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			cause += fmt.Sprintf(", at byte %d of it", syntax.Offset)
		}
		return Row{Line: line, Err: errors.New(cause)}, nil
	}
	// Django's dumpdata has the columns one level down.
	var fields map[string]json.RawMessage
	if object["model"] != nil && json.Unmarshal(object["fields"], &fields) == nil && fields != nil {
		object = fields
	}
	if keys := slices.Sorted(maps.Keys(object)); !slices.Equal(keys, r.lastKeys) || r.lastKeys == nil {
		if err := r.chooseKeys(keys); err != nil {
			return Row{}, err
		}
		r.lastKeys = keys
	}
	name, nameErr := jsonText(object, r.summary.UsernameColumn)
	if r.nameless {
		name, nameErr = "", nil
	}
	hash, hashErr := jsonText(object, r.summary.HashColumn)
	if err := cmp.Or(nameErr, hashErr); err != nil {
		return Row{Line: line, Err: err}, nil
	}
	return r.clean(line, name, hash), nil
}

// chooseKeys fixes the two keys at the first object, and fails if a later one
// would change them: some users would be named by email and others not.
func (r *reader) chooseKeys(keys []string) error {
	if columnNumber(r.UsernameColumn) >= 0 || columnNumber(r.HashColumn) >= 0 {
		return errors.New("JSON has no column numbers; give the key's name")
	}
	chosen := []string{r.summary.UsernameColumn, r.summary.HashColumn}
	candidates := slices.Clone(keys)
	for _, key := range chosen {
		if key != "" && !slices.ContainsFunc(keys, sameColumn(key)) {
			candidates = append(candidates, key)
		}
	}
	name, hash, found, err := r.findColumns(candidates)
	switch {
	case err != nil:
		return err
	case !found && chosen[1] == "" && r.dropNames():
		return r.chooseKeys(keys)
	case !found:
		return errors.New("the object has " + r.missingColumn(name, hash))
	case r.nameless && (chosen[1] == "" || sameColumn(chosen[1])(candidates[hash])):
		r.summary.HashColumn = candidates[hash]
	case r.nameless:
		return fmt.Errorf("this object has the key %q, where the first has %q; choose with --hash-column", candidates[hash], chosen[1])
	case chosen[0] == "":
		r.summary.UsernameColumn, r.summary.HashColumn = candidates[name], candidates[hash]
	case !sameColumn(chosen[0])(candidates[name]) || !sameColumn(chosen[1])(candidates[hash]):
		return fmt.Errorf("this object has the keys %q and %q, where the first has %q and %q; choose with --username-column and --hash-column",
			candidates[name], candidates[hash], chosen[0], chosen[1])
	}
	return nil
}

func sameColumn(name string) func(string) bool {
	key := columnKey(name)
	return func(other string) bool { return columnKey(other) == key }
}

// jsonText returns "" for null and for a key that is left out.
func jsonText(object map[string]json.RawMessage, key string) (text string, err error) {
	value, ok := object[key]
	if !ok {
		for other, otherValue := range object {
			if sameColumn(key)(other) {
				value = otherValue
			}
		}
	}
	switch {
	case value == nil:
	case jsonInteger.Match(value):
		text = string(value)
	case !utf8.Valid(value):
		err = errEncoding
	case json.Unmarshal(value, &text) != nil:
		err = fmt.Errorf("the value of %q is not a string", key)
	case strings.ContainsRune(text, utf8.RuneError) && textfile.HasLoneSurrogate(value):
		err = fmt.Errorf(`the value of %q has a \u escape that is half of a surrogate pair`, key)
	}
	return text, err
}
