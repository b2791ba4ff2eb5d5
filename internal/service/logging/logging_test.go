package logging

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestWhenLinesAreWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte("earlier\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		var stdout bytes.Buffer
		log, err := Open([]string{"stdout", path}, &stdout, nil, slog.LevelInfo, true)
		if err != nil {
			t.Fatal(err)
		}
		for i, step := range []struct {
			do    func()
			lines int
		}{
			{func() { log.Debug("never"); log.Info("buffered") }, 0},
			{func() { time.Sleep(flushEvery); synctest.Wait() }, 1},
			{func() { log.Info("buffered"); log.Warn("at once") }, 3},
			{func() { log.With("a", 1).WithGroup("g").Warn("at once") }, 4},
			{func() { log.Info(strings.Repeat("x", flushAtBytes)) }, 5},
			{func() { log.Info("buffered"); _ = log.Close() }, 6},
		} {
			step.do()
			log.out.mu.Lock()
			printed := stdout.String()
			log.out.mu.Unlock()
			if file, _ := os.ReadFile(path); strings.Count(printed, "}\n") != step.lines || string(file) != "earlier\n"+printed {
				t.Fatalf("step %d: got %.300s", i, file)
			}
		}
	})
}
