package textfile

import (
	"bufio"
	"errors"
	"io"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
)

// guess8Bit tells UTF-8 from GBK by reading the whole file as each. Being valid
// is not enough: Windows-1252 "Müller" is valid GBK, and GBK "谢伟" is valid UTF-8.
func guess8Bit(readAs func(encoding.Encoding) (io.Reader, error)) (string, error) {
	asUTF8, err := takeCensus(readAs, encoding.Nop)
	if err != nil || asUTF8.invalid == 0 && asUTF8.mixedScripts == 0 {
		return "UTF-8", err
	}
	asGBK, err := takeCensus(readAs, simplifiedchinese.GB18030)
	// A Latin letter in a one-byte encoding swallows its neighbour into a rare
	// character, in the middle of a word.
	chinese := asGBK.invalid == 0 && asGBK.commonHan > 0 && 2*asGBK.commonHan >= asGBK.otherHan
	switch {
	case err != nil:
		return "", err
	case asUTF8.invalid == 0 && chinese && asGBK.otherHan == 0:
		return "", errors.New("the file is valid both as UTF-8 and as GBK; give --encoding utf-8 or --encoding gbk")
	case asUTF8.invalid == 0:
		return "UTF-8", nil
	case chinese && asUTF8.commonHan <= asUTF8.invalid: // else it is UTF-8 with a damaged byte
		return "GBK", nil
	}
	return Unknown, nil
}

type census struct {
	invalid      int
	commonHan    int // in GB 2312, and not alone beside a Latin letter
	otherHan     int
	mixedScripts int // adjacent two-byte characters from different alphabets
}

func takeCensus(readAs func(encoding.Encoding) (io.Reader, error), e encoding.Encoding) (c census, err error) {
	text, err := readAs(e)
	if err != nil {
		return c, err
	}
	runes := bufio.NewReaderSize(text, 64<<10)
	common := map[rune]bool{}
	var before, this rune
	for err == nil {
		var after rune
		var size int
		after, size, err = runes.ReadRune()
		if after == utf8.RuneError && (size == 1 || e != encoding.Nop) {
			c.invalid++
		}
		switch {
		case this < utf8.RuneSelf:
		case isHan(this):
			if _, seen := common[this]; !seen {
				common[this] = inGB2312(this)
			}
			inWord := (isLatin(before) || isLatin(after)) && !isHan(before) && !isHan(after)
			if common[this] && !inWord {
				c.commonHan++
			} else {
				c.otherHan++
			}
		case alphabet(this) != nil && alphabet(after) != nil && alphabet(this) != alphabet(after):
			c.mixedScripts++
		}
		before, this = this, after
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return c, err
}

func isHan(r rune) bool   { return unicode.Is(unicode.Han, r) }
func isLatin(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) }

func inGB2312(r rune) bool {
	code, err := simplifiedchinese.GBK.NewEncoder().String(string(r))
	return err == nil && len(code) == 2 && code[0] >= 0xb0 && code[0] <= 0xf7 && code[1] >= 0xa1
}

// alphabet returns the script of a letter that takes two bytes in UTF-8.
func alphabet(r rune) *unicode.RangeTable {
	if utf8.RuneLen(r) == 2 {
		for _, script := range []*unicode.RangeTable{unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Armenian, unicode.Hebrew, unicode.Arabic} {
			if unicode.Is(script, r) {
				return script
			}
		}
	}
	return nil
}
