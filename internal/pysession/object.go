package pysession

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// An Object is the text of a JSON object. The zero value is an empty one.
//
// It stays text so that a value which Go does not change goes back to Python exactly as
// it came. Decoding would round large integers, turn 1.0 into 1, and refuse NaN.
type Object string

// ErrNotObject is for a payload that cannot be a session.
var ErrNotObject = errors.New("the payload is not a JSON object")

// Each calls visit with the JSON text of every key and value, and reports whether o has the
// shape of an object. It finds where values end, but does not check what is inside them: o
// has been signed, and a value is checked when it is decoded.
func (o Object) Each(visit func(key, value string)) bool {
	rest, ok := cutMark(string(o), '{')
	if !ok {
		return false
	}
	if rest, empty := cutMark(rest, '}'); empty {
		return rest == ""
	}
	for more := true; more; {
		key := rest[:stringLength(rest)]
		if rest, ok = cutMark(rest[len(key):], ':'); !ok || key == "" {
			return false
		}
		value := rest[:valueLength(rest)]
		if value == "" {
			return false
		}
		visit(key, value)
		rest, more = cutMark(rest[len(value):], ',')
	}
	rest, ok = cutMark(rest, '}')
	return ok && rest == ""
}

// cutMark removes a punctuation mark and the space around it.
func cutMark(s string, mark byte) (string, bool) {
	if s = skipSpace(s); s == "" || s[0] != mark {
		return s, false
	}
	return skipSpace(s[1:]), true
}

func skipSpace(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	return s
}

// stringLength returns 0 unless s starts with a whole string.
func stringLength(s string) int {
	if s == "" || s[0] != '"' {
		return 0
	}
	for end := 1; ; {
		i := strings.IndexByte(s[end:], '"')
		if i < 0 {
			return 0
		}
		end += i + 1
		escaped := false
		for j := end - 2; s[j] == '\\'; j-- {
			escaped = !escaped
		}
		if !escaped {
			return end
		}
	}
}

// valueLength returns 0 unless s starts with a whole value.
func valueLength(s string) int {
	for i, depth := 0, 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"':
			n := stringLength(s[i:])
			if n == 0 || depth == 0 && i > 0 {
				return 0
			} else if depth == 0 {
				return n
			}
			i += n - 1
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == '}' || c == ']' || c <= ' '):
			return i
		case c == '}' || c == ']':
			depth--
		}
	}
	return 0
}

// Get returns the JSON text of a key's value, or "" if there is none. As in Python, the last of equal keys counts.
func (o Object) Get(key string) (value string) {
	o.Each(func(k, v string) {
		if String(k) == key {
			value = v
		}
	})
	return value
}

// With returns o with a key set to some JSON text, or without the key if value is "".
func (o Object) With(key, value string) Object {
	var members []string
	keep := func(k, v string) {
		if v != "" {
			members = append(members, k+":"+v)
		}
	}
	o.Each(func(k, v string) {
		if String(k) == key {
			v, value = value, "" // The key keeps its place, and appears once.
		}
		keep(k, v)
	})
	keep(Quote(key), value)
	if len(members) == 0 {
		return ""
	}
	return Object("{" + strings.Join(members, ",") + "}")
}

// Without returns o without some keys.
func (o Object) Without(keys ...string) Object {
	for _, key := range keys {
		o = o.With(key, "")
	}
	return o
}

// String returns the contents of a JSON string, or "" for any other value.
func String(value string) string {
	if len(value) < 2 || value[0] != '"' {
		return ""
	} else if strings.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	var s string
	if json.Unmarshal([]byte(value), &s) != nil {
		return ""
	}
	return s
}

// ID returns a user's ID, which is a string unless the app has stored an integer. It returns "" for any other value.
func ID(value string) string {
	if value != "" && value[0] != '"' && strings.Trim(value, "-0123456789") == "" {
		return value
	}
	return String(value)
}

// Quote returns a string as JSON.
func Quote(s string) string {
	text, _ := Marshal(s) // A string cannot fail.
	return text
}

// Marshal is [json.Marshal] with only ASCII in its result, because Django reads JSON as Latin-1.
func Marshal(value any) (string, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	ascii := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r < utf8.RuneSelf {
			ascii = utf8.AppendRune(ascii, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	return string(ascii), nil
}
