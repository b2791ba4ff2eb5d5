// Package subprocess runs one of this program's servers in a process of its own, so
// that it shares no scheduler or heap with what measures it.
//
// A child ends when its stdin does. The system closes that pipe however the
// parent ends, so not even a kill leaves the child behind.
package subprocess

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strings"
	"time"
)

// Flag tells a server that it is a child.
const Flag = "child"

const (
	banner    = "listening on "
	stopGrace = 3 * time.Second
)

var address = regexp.MustCompile(`http://[^\s;]+`)

// A Server is a child that is listening.
type Server struct {
	// URLs are those that it announced, in order.
	URLs []string

	process *exec.Cmd
	stdin   io.Closer
}

// Start runs this program with arguments, and returns once it listens on a free
// loopback port. A nil environment is this process's.
func Start(ctx context.Context, environment []string, arguments ...string) (*Server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// Only Stop ends it, or an interruption would turn into failed requests.
	process := exec.CommandContext(context.WithoutCancel(ctx), self, arguments...) //nolint:gosec // It is this program.
	process.Args = append(process.Args, "--"+Flag, "--addr", "127.0.0.1:0")
	process.Args[0], process.Env = os.Args[0], environment
	stdin, err1 := process.StdinPipe()
	stderr, err2 := process.StderrPipe()
	if err = errors.Join(err1, err2); err == nil {
		err = process.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("`hotpath %s` did not start: %w", arguments[0], err)
	}
	s := &Server{process: process, stdin: stdin}
	lines, said := bufio.NewReader(stderr), ""
	for err == nil {
		var line string
		if line, err = lines.ReadString('\n'); strings.Contains(line, banner) {
			s.URLs = address.FindAllString(line, -1)
			go func() { _, _ = io.Copy(io.Discard, lines) }()
			return s, nil
		}
		said += line
	}
	s.Stop()
	return nil, fmt.Errorf("`hotpath %s` did not start: %q", arguments[0], strings.TrimSpace(said))
}

// Stop returns once the process has ended. One that is slow to, is killed.
func (s *Server) Stop() {
	_ = s.stdin.Close()
	defer time.AfterFunc(stopGrace, func() { _ = s.process.Process.Kill() }).Stop()
	_ = s.process.Wait()
}

// FollowParent is the child's side: it calls stop when stdin ends.
func FollowParent(stdin io.Reader, stop func()) {
	// Ctrl-C reaches both processes, and the parent must be the first to act on it.
	signal.Ignore(os.Interrupt)
	go func() {
		_, _ = io.Copy(io.Discard, stdin)
		stop()
	}()
}
