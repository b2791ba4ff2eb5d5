// Package textfile reads text in whichever encoding it was saved.
package textfile

import (
	"bytes"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Unknown is the name of an encoding that could not be determined. The bytes are not
// changed, so the file is still usable if the parts that matter are plain ASCII.
const Unknown = "unknown"

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
)

var byteOrderMarks = []struct {
	mark, name string
	encoding   encoding.Encoding
}{
	{"\xef\xbb\xbf", "UTF-8", encoding.Nop},
	{"\xff\xfe\x00\x00", "UTF-32", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{"\x00\x00\xfe\xff", "UTF-32", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"\xff\xfe", "UTF-16", utf16LE},
	{"\xfe\xff", "UTF-16", utf16BE},
	{"\x84\x31\x95\x33", "GBK", simplifiedchinese.GB18030},
}

// Decode returns file as UTF-8, and the name of the encoding it was in. The
// label is a WHATWG name, or empty to have the encoding guessed.
func Decode(file io.ReadSeeker, label string) (io.Reader, string, error) {
	head, err := io.ReadAll(io.LimitReader(file, 512))
	if err != nil {
		return nil, "", err
	}
	from := func(offset int, e encoding.Encoding, name string) (io.Reader, string, error) {
		_, err := file.Seek(int64(offset), io.SeekStart)
		return e.NewDecoder().Reader(file), name, err
	}
	var named encoding.Encoding
	if label != "" {
		if named, err = htmlindex.Get(label); err != nil || named == encoding.Replacement {
			return nil, "", fmt.Errorf("unknown encoding %q; try utf-8, utf-16le, gbk, big5, shift_jis or windows-1252", label)
		}
	}
	for _, bom := range byteOrderMarks {
		if bytes.HasPrefix(head, []byte(bom.mark)) {
			return from(len(bom.mark), bom.encoding, bom.name)
		}
	}
	if named != nil {
		return from(0, named, label)
	}
	// Hashes and figures are ASCII, so in UTF-16 every other byte of them is zero.
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	if zeros[1] > len(head)/8 && zeros[1] > 4*zeros[0] {
		return from(0, utf16LE, "UTF-16")
	} else if zeros[0] > len(head)/8 && zeros[0] > 4*zeros[1] {
		return from(0, utf16BE, "UTF-16")
	}

	name, err := guess8Bit(func(e encoding.Encoding) (io.Reader, error) {
		text, _, err := from(0, e, "")
		return text, err
	})
	switch {
	case err != nil:
		return nil, "", err
	case name == "GBK":
		return from(0, simplifiedchinese.GB18030, name)
	}
	return from(0, encoding.Nop, name)
}
