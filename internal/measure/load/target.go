// Package load sends requests to an HTTP server and returns what it measured.
// Every attempt ends in exactly one counted outcome.
package load

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

	"github.com/hotpath/hotpath/internal/measure/result"
)

// maxRequestBytes bounds the requests that a Target keeps ready to send.
const maxRequestBytes = 1 << 30

// A Spec says what to send, and which replies are good.
type Spec struct {
	URL     string
	Method  string   // GET, or POST when there are Bodies
	Headers []string // "Name: value"
	Bodies  [][]byte // used in turn
	// ExpectStatus is a list such as "200,3xx,401-403". The default is 200-399.
	ExpectStatus string
	// ExpectBody must occur in the body of a good reply.
	ExpectBody string
	// HTTP2 insists on HTTP/2, with prior knowledge on an http URL.
	HTTP2    bool
	Insecure bool
}

// A Target is a checked Spec, ready for any number of levels.
type Target struct {
	spec       Spec
	template   *http.Request
	requests   [][]byte // as sent in HTTP/1.1, one a body
	turn       atomic.Uint64
	goodStatus [1000]bool
	expectBody []byte
	// private is set when a request may hold a secret. Servers echo requests in
	// their errors, so nothing that such a server says is kept.
	private bool
	route   *route
}

// NewTarget checks spec and resolves its host. Its errors quote no secret.
func NewTarget(ctx context.Context, spec Spec) (*Target, error) {
	address, err := parseURL(spec.URL)
	if err != nil {
		return nil, err
	}
	t := &Target{spec: spec, expectBody: []byte(spec.ExpectBody)}
	t.private = address.User != nil || address.RawQuery != "" || len(spec.Headers) > 0 || len(spec.Bodies) > 0
	if t.template, err = newTemplate(address, spec); err != nil {
		return nil, err
	}
	if spec.ExpectBody != "" && t.template.Method == http.MethodHead {
		return nil, errors.New("a reply to HEAD has no body to expect text in")
	}
	if err := t.expectStatuses(cmp.Or(spec.ExpectStatus, "200-399")); err != nil {
		return nil, err
	}
	if err := t.render(); err != nil {
		return nil, err
	}
	t.route, err = resolve(ctx, address)
	return t, err
}

func parseURL(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	switch {
	case !strings.Contains(text, "://") || err == nil && address.Scheme != "http" && address.Scheme != "https":
		return nil, errors.New("the URL must start with http:// or https://")
	case err != nil: // It would quote the URL.
		return nil, errors.New("the URL is malformed; check its host, its port and its % escapes")
	case address.Hostname() == "":
		return nil, errors.New("the URL has no host")
	}
	// net/http sends the query as it is, where a space would end the request line.
	address.RawQuery = strings.ReplaceAll(address.RawQuery, " ", "%20")
	return address, nil
}

func newTemplate(address *url.URL, spec Spec) (*http.Request, error) {
	request := &http.Request{Method: http.MethodGet, URL: address, Header: http.Header{}}
	if len(spec.Bodies) > 0 {
		request.Method = http.MethodPost
	}
	request.Method = strings.ToUpper(cmp.Or(spec.Method, request.Method))
	if !httpguts.ValidHeaderFieldName(request.Method) || request.Method == http.MethodConnect {
		return nil, fmt.Errorf("%q is not a method that can be sent", spec.Method)
	}
	for i, header := range spec.Headers {
		name, value, found := strings.Cut(header, ":")
		name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.Trim(value, " \t")
		switch {
		case !found || !httpguts.ValidHeaderFieldName(name):
			return nil, fmt.Errorf("header %d is not written as 'Name: value'", i+1)
		case !httpguts.ValidHeaderFieldValue(value) || name == "Host" && !httpguts.ValidHostHeader(value):
			return nil, fmt.Errorf("the %s header has a line break or another character that it cannot carry", name)
		case name == "Content-Length" || name == "Transfer-Encoding":
			return nil, fmt.Errorf("leave out the %s header; it follows from the body", name)
		case name == "Host":
			request.Host = value
		default:
			request.Header.Add(name, value)
		}
	}
	setDefault := func(name, value string) {
		if request.Header[name] == nil {
			request.Header.Set(name, value)
		}
	}
	setDefault("User-Agent", "hotpath")
	if len(spec.Bodies) > 0 && json.Valid(spec.Bodies[0]) {
		setDefault("Content-Type", "application/json")
	} else if len(spec.Bodies) > 0 {
		setDefault("Content-Type", "application/x-www-form-urlencoded")
	}
	if password, _ := address.User.Password(); address.User != nil && request.Header["Authorization"] == nil {
		request.SetBasicAuth(address.User.Username(), password)
	}
	request.Close = httpguts.HeaderValuesContainsToken(request.Header["Connection"], "close")
	return request, nil
}

func (t *Target) expectStatuses(list string) error {
	for item := range strings.SplitSeq(strings.ToLower(list), ",") {
		first, last, isRange := strings.Cut(strings.TrimSpace(item), "-")
		if class, ok := strings.CutSuffix(first, "xx"); ok && !isRange {
			first, last = class+"00", class+"99"
		} else if !isRange {
			last = first
		}
		low, _ := strconv.Atoi(first)
		high, _ := strconv.Atoi(last)
		if low < 100 || high < low || high >= len(t.goodStatus) {
			return fmt.Errorf("%q is not a status; write them like 200,3xx,401-403", item)
		}
		for status := low; status <= high; status++ {
			t.goodStatus[status] = true
		}
	}
	return nil
}

// render has net/http write the requests, so that both engines send the same bytes.
func (t *Target) render() error {
	heads, total := map[int][]byte{}, 0
	count := max(len(t.spec.Bodies), 1)
	for i := range count {
		body := t.body(i)
		if heads[len(body)] == nil {
			var wire bytes.Buffer
			if err := t.request(context.Background(), i).Write(&wire); err != nil {
				return errors.New("the URL or the Host header has a character that cannot be sent")
			}
			heads[len(body)] = bytes.Clone(wire.Bytes()[:wire.Len()-len(body)])
		}
		if total += len(heads[len(body)]) + len(body); total > maxRequestBytes {
			return fmt.Errorf("with their headers, the bodies pass the limit of %d MiB", maxRequestBytes>>20)
		}
	}
	// Only now, so that a refusal does not first fill the memory that it is to save.
	for i := range count {
		t.requests = append(t.requests, slices.Concat(heads[len(t.body(i))], t.body(i)))
	}
	return nil
}

func (t *Target) body(index int) []byte {
	if len(t.spec.Bodies) == 0 {
		return nil
	}
	return t.spec.Bodies[index]
}

func (t *Target) request(ctx context.Context, index int) *http.Request {
	request := t.template.WithContext(ctx)
	if body := t.body(index); len(body) > 0 {
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	return request
}

// nextRequest returns the index of the body whose turn it is.
func (t *Target) nextRequest() int {
	if len(t.requests) == 1 {
		return 0
	}
	return int((t.turn.Add(1) - 1) % uint64(len(t.requests))) //nolint:gosec // It is below a length.
}

func (t *Target) describe(run *result.Run) {
	run.URL, run.Method = result.Redact(t.template.URL.String()), t.template.Method
	run.HeaderNames = slices.Sorted(maps.Keys(t.template.Header))
}
