package profile

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/hotpath/hotpath/internal/measure/result"
)

const (
	// MaxDuration is the longest CPU profile that is asked for.
	MaxDuration = time.Hour
	// patience is how long a server has to answer, beyond the time that it profiles for.
	patience = 30 * time.Second
	hint     = `; a Go server gets pprof from import _ "net/http/pprof", at /debug/pprof/ of http.DefaultServeMux`
)

var (
	standardProfiles = []string{"profile", "heap", "allocs", "goroutine", "block", "mutex", "threadcreate"}
	hostAndPort      = regexp.MustCompile(`^([^/]*@)?([\w.-]+|\[[0-9a-fA-F:]+\]):\d+([/?]|$)`)
)

// An Endpoint is a server's net/http/pprof. Its errors never quote the URL's credentials or query.
type Endpoint struct {
	address *url.URL
	client  *http.Client
}

// IsURL tells a URL, which may lack its scheme, from the name of a file.
func IsURL(text string) bool { return strings.Contains(text, "://") || hostAndPort.MatchString(text) }

// NewEndpoint takes the URL of a server, of its pprof index or of one profile.
func NewEndpoint(address string, insecure bool) (*Endpoint, error) {
	if hostAndPort.MatchString(address) {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	// An @ further on means that a password with a / or # in it was taken for the host.
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || strings.Contains(u.Path+u.Fragment, "@") {
		return nil, errors.New("write the pprof URL like http://127.0.0.1:6060/debug/pprof/, with any password percent-encoded")
	}
	if u.Path == "" || u.Path == "/" {
		u.Path = "/debug/pprof/"
	}
	return &Endpoint{u, &http.Client{
		Transport: &http.Transport{
			TLSClientConfig: &tls.Config{InsecureSkipVerify: insecure}, //nolint:gosec // The user asks for it.
			IdleConnTimeout: time.Minute,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// String returns the URL without its secrets.
func (e *Endpoint) String() string { return result.Redact(e.address.String()) }

// Host returns the server's host and port.
func (e *Endpoint) Host() string { return e.address.Host }

// Fetch returns the profile that the URL names. For an index that is the CPU profile,
// which lasts for duration unless the URL has its own seconds.
func (e *Endpoint) Fetch(ctx context.Context, duration time.Duration) (*pprof.Profile, error) {
	u := *e.address
	if strings.HasSuffix(u.Path, "/") || path.Base(u.Path) == "pprof" {
		u = *u.JoinPath("profile")
	}
	if query := u.Query(); query.Has("seconds") {
		seconds, err := strconv.Atoi(query.Get("seconds"))
		if err != nil || seconds < 1 || seconds > int(MaxDuration.Seconds()) {
			return nil, fmt.Errorf("seconds in the URL must be a whole number from 1 to %.0f", MaxDuration.Seconds())
		}
		duration = time.Duration(seconds) * time.Second
	} else if path.Base(u.Path) == "profile" {
		query.Set("seconds", wholeSeconds(duration))
		u.RawQuery = query.Encode()
	}
	return e.get(ctx, &u, duration+patience)
}

// wholeSeconds is all that net/http/pprof takes.
func wholeSeconds(duration time.Duration) string {
	return strconv.Itoa(max(int(duration.Seconds()), 1))
}

// sibling returns the URL of one of the standard profiles, whichever the endpoint names.
func (e *Endpoint) sibling(name string, parameters url.Values) *url.URL {
	u, query := e.address, e.address.Query()
	if slices.Contains(standardProfiles, path.Base(u.Path)) {
		u = u.JoinPath("..")
	}
	u = u.JoinPath(name)
	query.Del("seconds")
	query.Del("debug")
	maps.Copy(query, parameters)
	u.RawQuery = query.Encode()
	return u
}

func (e *Endpoint) get(ctx context.Context, u *url.URL, timeout time.Duration) (*pprof.Profile, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	data, err := e.download(ctx, u)
	var p *pprof.Profile
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %v", timeout)
	} else if err == nil {
		if p, err = Parse(data); len(data) == 0 || errors.Is(err, errNotAProfile) {
			err = errors.New("the reply is not a pprof profile" + hint)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}, err)
	}
	return p, nil
}

func (e *Endpoint) download(ctx context.Context, u *url.URL) ([]byte, error) {
	response, err := e.client.Do((&http.Request{Method: http.MethodGet, URL: u, Header: http.Header{}}).WithContext(ctx))
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, withoutEcho(err)
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	data, err := io.ReadAll(io.LimitReader(response.Body, MaxSize+1))
	// A reply is never quoted, since error pages echo the request.
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return nil, fmt.Errorf("status %d; give the credentials in the URL, as user:password@host or in its query", status)
	case status != http.StatusOK && strings.Contains(string(data), "cpu profiling already in use"):
		return nil, errors.New("something else is taking the server's CPU profile")
	case status != http.StatusOK && strings.Contains(string(data), "exceeds server's WriteTimeout"):
		return nil, errors.New("the profile would outlast the server's WriteTimeout; shorten --duration")
	case status != http.StatusOK:
		return nil, fmt.Errorf("status %d%s", status, hint)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, errors.New("the reply broke off")
	case len(data) > MaxSize:
		return nil, fmt.Errorf("the reply is larger than the limit of %d MiB", MaxSize>>20)
	}
	return data, nil
}

// withoutEcho drops what net/http quotes in an error: the URL, and any line of a malformed reply.
func withoutEcho(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	reason, _, _ := strings.Cut(err.Error(), `"`)
	return errors.New(strings.TrimRight(reason, ": ") + hint)
}
