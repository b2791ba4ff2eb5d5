package benchmarks

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/hotpath/hotpath/internal/testenv"
)

func havePython() bool { return os.Getenv("HOTPATH_TEST_TOOLS") != "" }

// timeInChild starts a program that answers each line with nanoseconds, and
// returns a function that sends it one.
func timeInChild(b *testing.B, child *exec.Cmd) func(request ...any) time.Duration {
	requests, replies := testenv.Must(child.StdinPipe()), testenv.Must(child.StdoutPipe())
	if err := child.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = child.Wait() })
	return func(request ...any) (elapsed time.Duration) {
		testenv.Must(fmt.Fprintln(requests, request...))
		testenv.Must(fmt.Fscanln(replies, &elapsed))
		return elapsed
	}
}

// timeInHashlib waits until Python has started, so that its start-up does not take a core from
// the first turn.
func timeInHashlib(b *testing.B) func(request ...any) time.Duration {
	ask := timeInChild(b, testenv.Hashers(b, "testdata/hashlib_turns.py"))
	ask(1, 1, "sha1", 1)
	return ask
}
