package logging

import (
	"context"
	"log/slog"
	"strconv"
	"time"
)

// quickJSON writes the bytes that [slog.JSONHandler] would, in under half the time,
// for a record of only integers and text that needs no escape. That is nearly
// every request's. Any other record goes to the handler inside.
type quickJSON struct {
	slog.Handler
	out *output
}

func (q quickJSON) Handle(ctx context.Context, r slog.Record) error {
	line := append(make([]byte, 0, 512), `{"time":"`...)
	line = append(r.Time.AppendFormat(line, time.RFC3339Nano), `","level":"`...)
	line = append(append(line, r.Level.String()...), `","msg":`...)
	line, plain := appendText(line, r.Message)
	r.Attrs(func(a slog.Attr) bool {
		if plain {
			line, plain = appendAttribute(append(line, ','), a)
		}
		return plain
	})
	// slog leaves out a zero time, and refuses a year that has not four digits.
	if !plain || r.Time.IsZero() || line[len(`{"time":"2006`)] != '-' {
		return q.Handler.Handle(ctx, r)
	}
	_, err := q.out.Write(append(line, "}\n"...))
	return err
}

func appendAttribute(line []byte, a slog.Attr) (_ []byte, plain bool) {
	if line, plain = appendText(line, a.Key); !plain || a.Key == "" {
		return line, false
	}
	line = append(line, ':')
	switch a.Value.Kind() { //nolint:exhaustive // The others are slog's.
	case slog.KindString:
		return appendText(line, a.Value.String())
	case slog.KindInt64:
		return strconv.AppendInt(line, a.Value.Int64(), 10), true
	case slog.KindGroup:
		before := byte('{')
		for _, member := range a.Value.Group() {
			if line, plain = appendAttribute(append(line, before), member); !plain {
				break
			}
			before = ','
		}
		return append(line, '}'), plain && before == ','
	}
	return line, false
}

func appendText(line []byte, text string) (_ []byte, plain bool) {
	for i := range len(text) {
		if needsEscape[text[i]] {
			return line, false
		}
	}
	return append(append(append(line, '"'), text...), '"'), true
}

var needsEscape = func() (table [256]bool) {
	for b := range table {
		table[b] = b < ' ' || b > '~' || b == '"' || b == '\\'
	}
	return table
}()
