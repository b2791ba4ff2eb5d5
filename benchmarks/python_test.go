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

// timeInPython starts a script that answers each line with nanoseconds, and
// returns a function that sends it one.
func timeInPython(b *testing.B, python *exec.Cmd) func(request ...any) time.Duration {
	requests, replies := testenv.Must(python.StdinPipe()), testenv.Must(python.StdoutPipe())
	if err := python.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = python.Wait() })
	return func(request ...any) (elapsed time.Duration) {
		testenv.Must(fmt.Fprintln(requests, request...))
		testenv.Must(fmt.Fscanln(replies, &elapsed))
		return elapsed
	}
}

// timeInHashlib waits until Python has started, so that its start-up does not take a core from
// the first turn.
func timeInHashlib(b *testing.B) func(request ...any) time.Duration {
	ask := timeInPython(b, testenv.Hashers(b, "testdata/hashlib_turns.py"))
	ask(1, 1, "sha1", 1)
	return ask
}
