package table

import (
	"bytes"
	"fmt"
	"io"

	"github.com/hotpath/hotpath/internal/textfile"
)

var otherFiles = []struct{ magic, advice string }{
	{"PK\x03\x04", "an Excel workbook or a zip archive; save the sheet as CSV"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"},
	{"SQLite format 3\x00", "a SQLite database; export its users with sqlite3 -header -csv"},
	{"PGDMP", "a PostgreSQL dump; export the users with psql --csv"},
	{"\x1f\x8b", "compressed with gzip; unpack it"},
}

// decode returns file as UTF-8, and the name of the encoding it was in.
func decode(file io.ReadSeeker, label string) (io.Reader, string, error) {
	head, err := io.ReadAll(io.LimitReader(file, 16))
	if err != nil {
		return nil, "", err
	}
	for _, other := range otherFiles {
		if bytes.HasPrefix(head, []byte(other.magic)) {
			return nil, "", fmt.Errorf("the file is %s", other.advice)
		}
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, "", err
	}
	return textfile.Decode(file, label)
}
