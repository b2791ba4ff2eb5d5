// Package pysessiontest lets a test pass one browser's cookies between Go and a real Python app.
package pysessiontest

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotpath/hotpath/internal/testenv"
)

// TB is the part of a test that [testing.T] and rapid's T share.
type TB interface {
	Helper()
	Fatalf(format string, arguments ...any)
}

// Python returns a command that runs a script with Flask, Flask-Login, Flask-WTF and Django on its path.
func Python(tb testing.TB, script string, arguments ...string) *exec.Cmd {
	tb.Helper()
	tools := os.Getenv("HOTPATH_TEST_TOOLS")
	packages := filepath.Join(tools, "sessions")
	if _, err := os.Stat(packages); tools == "" || err != nil { //nolint:gosec // The developer names the folder.
		testenv.Missing(tb, "sessions from .ci/install")
	}
	cmd := exec.CommandContext(tb.Context(), testenv.Program(tb, "python3"), append([]string{"-W", "ignore", script}, arguments...)...) //nolint:gosec // The test names the script.
	cmd.Env, cmd.Stderr = append(os.Environ(), "PYTHONUTF8=1", "PYTHONPATH="+packages), os.Stderr
	return cmd
}

// A Peer is a Python app whose one view runs the code that a test sends.
type Peer struct {
	// Settings override the app's.
	Settings map[string]any
	// Clock is added to Python's time.time, in seconds.
	Clock int

	requests *json.Encoder
	replies  *json.Decoder
}

// Start runs a script that answers each line of JSON with another.
func Start(tb testing.TB, script string, arguments ...string) Peer {
	tb.Helper()
	if testing.Short() {
		tb.Skip("the time is spent in Python")
	}
	cmd := Python(tb, script, arguments...)
	requests, replies := testenv.Must(cmd.StdinPipe()), testenv.Must(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = cmd.Wait() })
	return Peer{requests: json.NewEncoder(requests), replies: json.NewDecoder(replies)}
}

// With returns the peer with one more setting.
func (p Peer) With(name string, value any) Peer {
	settings := map[string]any{}
	maps.Copy(settings, p.Settings)
	settings[name] = value
	p.Settings = settings
	return p
}

// After returns the peer with its clock moved.
func (p Peer) After(seconds int) Peer {
	p.Clock = seconds
	return p
}

// Run makes a GET request from b, in which Python runs code with the arguments in the list a. It
// returns str of the expression on the last line.
func (p Peer) Run(tb TB, b *Browser, code string, arguments ...any) string {
	tb.Helper()
	status, body := p.Send(tb, b, http.MethodGet, code, arguments...)
	if status != http.StatusOK {
		tb.Fatalf("%s: status %d: %s", code, status, body)
	}
	return body
}

// Expect fails the test unless Run returns want.
func (p Peer) Expect(tb TB, b *Browser, want, code string, arguments ...any) {
	tb.Helper()
	if got := p.Run(tb, b, code, arguments...); got != want {
		tb.Fatalf("in Python, %s is %s, want %s", code, got, want)
	}
}

// Send is like Run, for any method and status.
func (p Peer) Send(tb TB, b *Browser, method, code string, arguments ...any) (status int, body string) {
	tb.Helper()
	environ := map[string]string{"REQUEST_METHOD": method, "REMOTE_ADDR": b.Address}
	for name, values := range b.Request().Header {
		var latin1 []rune // As WSGI requires.
		for _, c := range []byte(values[0]) {
			latin1 = append(latin1, rune(c))
		}
		environ["HTTP_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))] = string(latin1)
	}
	var reply struct {
		Status  int
		Body    string
		Cookies []string
	}
	err := p.requests.Encode(map[string]any{"settings": p.Settings, "clock": p.Clock, "environ": environ, "code": code, "arguments": arguments})
	if err == nil {
		err = p.replies.Decode(&reply)
	}
	if err != nil {
		tb.Fatalf("%s: %v", code, err)
	}
	b.Keep(reply.Cookies)
	return reply.Status, reply.Body
}

// A Browser keeps cookies byte for byte, which net/http's jar does not.
type Browser struct {
	Address string
	Header  http.Header
	Cookies map[string]string
	// Received holds the last Set-Cookie header for each name.
	Received map[string]string
}

// NewBrowser returns a browser with no cookies.
func NewBrowser() *Browser {
	return &Browser{"192.0.2.1", http.Header{"User-Agent": {"Mozilla/5.0 (X11; Linux x86_64)"}}, map[string]string{}, map[string]string{}}
}

// Copy returns a browser that has the same cookies for now.
func (b *Browser) Copy() *Browser {
	return &Browser{b.Address, b.Header.Clone(), maps.Clone(b.Cookies), map[string]string{}}
}

// Request returns the browser's next request.
func (b *Browser) Request() *http.Request {
	r := httptest.NewRequest(http.MethodGet, "/", nil) //nolint:noctx // It is never sent.
	r.RemoteAddr, r.Header = b.Address+":4000", b.Header.Clone()
	if strings.Contains(b.Address, ":") {
		r.RemoteAddr = "[" + b.Address + "]:4000"
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(b.Cookies)) {
		pairs = append(pairs, name+"="+b.Cookies[name])
	}
	if pairs != nil {
		r.Header.Set("Cookie", strings.Join(pairs, "; "))
	}
	return r
}

// Receive keeps the cookies that write sets.
func (b *Browser) Receive(tb TB, write func(http.ResponseWriter) error) {
	tb.Helper()
	w := httptest.NewRecorder()
	if err := write(w); err != nil {
		tb.Fatalf("%v", err)
	}
	b.Keep(w.Header()["Set-Cookie"])
}

// Keep applies Set-Cookie headers.
func (b *Browser) Keep(lines []string) {
	for _, line := range lines {
		pair, _, _ := strings.Cut(line, ";")
		name, value, _ := strings.Cut(pair, "=")
		b.Cookies[name], b.Received[name] = value, line
		if strings.Contains(line, "; Max-Age=0") {
			delete(b.Cookies, name)
		}
	}
}

// Concurrently makes many visits from several goroutines, each with a new browser and user.
func Concurrently(t *testing.T, visit func(t *testing.T, b *Browser, userID string)) {
	for worker := range 4 {
		t.Run(strconv.Itoa(worker), func(t *testing.T) {
			t.Parallel()
			for i := range 50 {
				visit(t, NewBrowser(), strconv.Itoa(100*worker+i))
			}
		})
	}
}

// Damaged returns s with each byte changed in turn, cut short at each length, and made longer.
func Damaged(s string) []string {
	all := []string{s + "A", s + "=", "A" + s}
	for i := range len(s) {
		all = append(all, s[:i]+string(s[i]^1)+s[i+1:], s[:i])
	}
	return all
}
