package testenv

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// A Browser is a page in headless Chromium, driven over its DevTools pipe.
type Browser struct {
	tb       testing.TB
	commands *json.Encoder
	pipe     *os.File
	replies  *bufio.Reader
	session  string
	id       int
	loads    int // of pages
}

// Browse opens a page of HTML from a file, with the network off.
func Browse(tb testing.TB, html []byte) *Browser {
	tb.Helper()
	page := filepath.Join(tb.TempDir(), "page.html")
	if err := os.WriteFile(page, html, 0o600); err != nil {
		tb.Fatal(err)
	}
	b := NewBrowser(tb)
	b.Call("Network.emulateNetworkConditions", map[string]any{"offline": true, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1})
	b.Open("file://" + page)
	return b
}

// NewBrowser returns an empty page with no cookies, for the servers that a test starts.
func NewBrowser(tb testing.TB) *Browser {
	tb.Helper()
	check := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	program, folder := Program(tb, "chromium"), tb.TempDir()
	cmd := exec.Command(program, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", //nolint:gosec,noctx // It is asked to close, so that its children end too.
		"--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--window-size=1300,1200", "--user-data-dir="+filepath.Join(folder, "profile"))
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	theirCommands, commands, err := os.Pipe()
	check(err)
	replies, theirReplies, err := os.Pipe()
	check(err)
	cmd.ExtraFiles, cmd.Stderr, cmd.WaitDelay = []*os.File{theirCommands, theirReplies}, io.Discard, 10*time.Second
	check(cmd.Start())
	check(errors.Join(theirCommands.Close(), theirReplies.Close(), replies.SetReadDeadline(time.Now().Add(2*time.Minute))))
	tb.Cleanup(func() {
		_ = commands.Close() // Chromium ends with its pipe.
		kill := time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		kill.Stop()
		_ = replies.Close()
	})

	b := &Browser{tb: tb, commands: json.NewEncoder(commands), pipe: commands, replies: bufio.NewReader(replies)}
	target := b.Call("Target.createTarget", map[string]any{"url": "about:blank"})["targetId"]
	b.session, _ = b.Call("Target.attachToTarget", map[string]any{"targetId": target, "flatten": true})["sessionId"].(string)
	b.Call("Page.enable", nil)
	return b
}

// Open goes to a URL, and waits until the page that it leads to has loaded.
func (b *Browser) Open(url string) {
	b.untilLoaded(func() {
		if cause := b.Call("Page.navigate", map[string]any{"url": url})["errorText"]; cause != nil {
			b.tb.Fatalf("%s: %v", url, cause)
		}
	})
}

// Submit types values into the fields that have those names, clicks a button, and waits for the next page.
func (b *Browser) Submit(button string, values map[string]string) {
	for name, value := range values {
		b.Evaluate(`(e => (e.focus(), e.select()))(document.getElementsByName("` + name + `")[0])`)
		b.Call("Input.insertText", map[string]any{"text": value})
	}
	b.untilLoaded(func() { b.Evaluate(`(` + button + `).click()`) })
}

func (b *Browser) untilLoaded(navigate func()) {
	before := b.loads
	navigate()
	for b.loads == before || b.Evaluate(`location.href`) == "about:blank" { // The first page's event may come late.
		time.Sleep(20 * time.Millisecond)
		b.Call("Page.enable", nil) // Any command reads the events that have come.
	}
}

// Call sends a DevTools command and returns its result.
func (b *Browser) Call(method string, parameters map[string]any) map[string]any {
	b.id++
	command := map[string]any{"id": b.id, "method": method}
	if parameters != nil {
		command["params"] = parameters
	}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	err := b.commands.Encode(command)
	if err == nil {
		_, err = b.pipe.Write([]byte{0})
	}
	for err == nil {
		var message []byte
		var reply struct {
			ID            int
			Method        string
			Result, Error map[string]any
		}
		if message, err = b.replies.ReadBytes(0); err == nil {
			err = json.Unmarshal(message[:len(message)-1], &reply)
		}
		switch {
		case reply.Method == "Page.loadEventFired":
			b.loads++
		case reply.ID != b.id:
		case reply.Error != nil || reply.Result["exceptionDetails"] != nil:
			b.tb.Fatalf("%s: %s", method, message)
		default:
			return reply.Result
		}
	}
	b.tb.Fatalf("%s: %v", method, err)
	return nil
}

// Evaluate returns the value of a JavaScript expression.
func (b *Browser) Evaluate(expression string) any {
	result, _ := b.Call("Runtime.evaluate", map[string]any{"expression": expression, "returnByValue": true})["result"].(map[string]any)
	return result["value"]
}

// Hover moves the mouse to the middle of the element that an expression gives.
func (b *Browser) Hover(element string) { b.mouse(element, "none", "mouseMoved") }

// Click presses and releases the mouse's button there.
func (b *Browser) Click(element string) { b.mouse(element, "left", "mousePressed", "mouseReleased") }

func (b *Browser) mouse(element, button string, events ...string) {
	at, _ := b.Evaluate(`(e => (e.scrollIntoView(), (r => ({x: r.x + r.width/2, y: r.y + r.height/2}))(e.getBoundingClientRect())))(` + element + `)`).(map[string]any)
	for _, event := range events {
		b.Call("Input.dispatchMouseEvent", map[string]any{"type": event, "x": at["x"], "y": at["y"], "button": button, "clickCount": 1})
	}
}
