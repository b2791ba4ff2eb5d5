package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"mime/multipart"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/hotpath/hotpath/internal/hashquotes"
	"github.com/hotpath/hotpath/internal/textfile"
	"github.com/hotpath/hotpath/password"
)

// maxBody is large enough for the longest password with every byte escaped as \u00XX.
const maxBody = 64 << 10

type credentials struct{ username, password string }

// parseCredentials reads a login body. Its errors go to the client, and quote
// nothing from the body.
func parseCredentials(contentType string, body []byte) (c credentials, err error) {
	fields, err := parseFields(contentType, body)
	if err != nil {
		return c, err
	}
	for _, name := range []string{"username", "password"} {
		switch values := fields[name]; {
		case len(values) == 0:
			return c, fmt.Errorf("%s is missing", name)
		case len(values) > 1:
			return c, fmt.Errorf("%s is given more than once", name)
		case !utf8.ValidString(values[0]):
			return c, fmt.Errorf("%s is not UTF-8", name)
		}
	}
	// Stored names are trimmed too. Passwords never are.
	c = credentials{strings.TrimFunc(fields.Get("username"), hashquotes.IsSpace), fields.Get("password")}
	if len(c.password) > password.MaxLength {
		return c, fmt.Errorf("password is longer than %d bytes", password.MaxLength)
	}
	return c, nil
}

func parseFields(contentType string, body []byte) (url.Values, error) {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	text := bytes.TrimPrefix(body, []byte("\ufeff"))
	switch {
	case mediaType == "multipart/form-data":
		// The body is no larger than this limit, so no part goes to disk.
		form, err := multipart.NewReader(bytes.NewReader(body), parameters["boundary"]).ReadForm(maxBody)
		if err != nil {
			return nil, errors.New("the body is not a valid multipart form")
		}
		return form.Value, nil
	// curl -d labels every body as a form, so a body that starts with "{" is read as JSON whatever its header says.
	case mediaType == "application/json" || bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")):
		return parseJSON(text)
	default:
		// Like werkzeug, and unlike net/url, take a semicolon as plain text.
		fields, err := url.ParseQuery(strings.ReplaceAll(string(text), ";", "%3B"))
		if err != nil {
			return nil, errors.New("the body is not a valid form: a % must be sent as %25")
		}
		return fields, nil
	}
}

func parseJSON(body []byte) (url.Values, error) {
	// encoding/json would turn each bad byte or lone surrogate into U+FFFD, making passwords equal.
	if !utf8.Valid(body) {
		return nil, errors.New("the body is not UTF-8")
	}
	var object struct{ Username, Password *string }
	if json.Unmarshal(body, &object) != nil {
		return nil, errors.New("the body is not a JSON object with strings for username and password")
	}
	fields := url.Values{}
	for name, value := range map[string]*string{"username": object.Username, "password": object.Password} {
		if value == nil {
			continue
		}
		if strings.ContainsRune(*value, utf8.RuneError) && textfile.HasLoneSurrogate(body) {
			return nil, errors.New(`the body is not UTF-8: a \u escape is half of a surrogate pair`)
		}
		fields.Set(name, *value)
	}
	return fields, nil
}
