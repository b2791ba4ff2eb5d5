package password

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
)

// An encoding turns the text of a salt or digest into bytes.
type encoding struct {
	name       string
	encodedLen func(int) int
	decode     func(string) ([]byte, error)
}

var (
	hexadecimal    = encoding{"hexadecimal", hex.EncodedLen, hex.DecodeString}
	paddedBase64   = base64Encoding(base64.StdEncoding)
	unpaddedBase64 = base64Encoding(base64.RawStdEncoding)
)

func base64Encoding(e *base64.Encoding) encoding {
	return encoding{"base64", e.EncodedLen, func(text string) ([]byte, error) {
		if i := strings.IndexAny(text, "\r\n"); i >= 0 { // which the decoder would skip
			return nil, base64.CorruptInputError(i)
		}
		return e.DecodeString(text)
	}}
}

// trimPadding removes the padding from base64, unless there is too much of it.
func trimPadding(text string) string {
	trimmed := strings.TrimRight(text, "=")
	if len(text) > (len(trimmed)+3)/4*4 {
		return text
	}
	return trimmed
}

// cryptAlphabet is crypt(3)'s base64, which puts the low bits first.
const cryptAlphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

var cryptBase64 = encoding{"base64", base64.RawStdEncoding.EncodedLen, func(text string) (data []byte, err error) {
	for group := range slices.Chunk([]byte(text), 4) {
		bits := cryptNumber(string(group))
		if bits < 0 {
			return nil, base64.CorruptInputError(0)
		}
		for i := range len(group) - 1 {
			data = append(data, byte(bits>>(8*i)&0xff))
		}
	}
	return data, nil
}}

// cryptNumber returns a negative number if text is not in the alphabet.
func cryptNumber(text string) (n int64) {
	for i := range len(text) {
		n |= int64(strings.IndexByte(cryptAlphabet, text[i])) << (6 * i)
	}
	return n
}
