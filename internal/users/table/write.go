package table

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"
)

// A Source calls visit for each user.
type Source func(visit func(name, hash string) error) error

// WriteCSV writes a table that [Read] reads back unchanged, even after a
// spreadsheet has opened and saved it.
func WriteCSV(w io.Writer, users Source) error {
	out := bufio.NewWriter(w)
	// Without the byte-order mark Excel assumes the system's code page.
	if _, err := out.WriteString("\ufeffusername,password_hash\r\n"); err != nil {
		return err
	}
	err := users(func(name, hash string) error {
		// Always quoting also covers a spreadsheet that splits at semicolons.
		_, err := out.WriteString(quote(guard(name)) + "," + quote(hash) + "\r\n")
		return err
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

func quote(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

// WriteJSONLines writes one object per user, with the values exactly as stored.
func WriteJSONLines(w io.Writer, users Source) error {
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	err := users(func(name, hash string) error {
		return encoder.Encode(struct {
			Name string `json:"username"`
			Hash string `json:"password_hash"`
		}{name, hash})
	})
	if err != nil {
		return err
	}
	return out.Flush()
}
