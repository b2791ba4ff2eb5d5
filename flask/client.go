package flask

import (
	"crypto/sha512"
	"encoding/hex"
	"net"
	"net/http"
	"strings"
	"unicode/utf8"
)

// clientID is Flask-Login's session identifier: the hash of the client's address and user
// agent, as Python prints them.
func clientID(r *http.Request) (id [2 * sha512.Size]byte) {
	text := append(appendPythonBytes(make([]byte, 0, 512), clientAddress(r)), '|')
	if agent := r.Header["User-Agent"]; len(agent) > 0 {
		text = appendPythonBytes(text, agent[0])
	} else {
		text = append(text, "None"...)
	}
	sum := sha512.Sum512(text)
	hex.Encode(id[:], sum[:])
	return id
}

// clientAddress believes X-Forwarded-For from anyone, because Flask-Login does.
func clientAddress(r *http.Request) string {
	if forwarded := r.Header["X-Forwarded-For"]; len(forwarded) > 0 {
		first, _, _ := strings.Cut(forwarded[0], ",")
		return strings.Trim(first, " \t")
	}
	if host, _, err := net.SplitHostPort(r.RemoteAddr); err == nil {
		return host
	} else if r.RemoteAddr == "@" { // A Unix socket.
		return ""
	}
	return r.RemoteAddr
}

// appendPythonBytes appends repr(header.encode()). WSGI decodes a header as Latin-1, so
// each byte above 127 becomes two.
func appendPythonBytes(text []byte, header string) []byte {
	quote := byte('\'')
	if strings.Contains(header, "'") && !strings.Contains(header, `"`) {
		quote = '"'
	}
	text = append(text, 'b', quote)
	for _, c := range []byte(header) {
		switch {
		case c == quote || c == '\\':
			text = append(text, '\\', c)
		case c >= ' ' && c <= '~':
			text = append(text, c)
		case c == '\t':
			text = append(text, `\t`...)
		default:
			var encoded [2]byte
			for i := range utf8.EncodeRune(encoded[:], rune(c)) {
				text = hex.AppendEncode(append(text, `\x`...), encoded[i:i+1])
			}
		}
	}
	return append(text, quote)
}
