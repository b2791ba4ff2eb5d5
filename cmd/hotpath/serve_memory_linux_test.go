package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"sync"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/hotpath/hotpath/internal/testenv"
)

func numberAfter(t *testing.T, label string, text []byte) float64 {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + label + `\s+(\S+)`).FindSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in %s", label, text)
	}
	return testenv.Must(strconv.ParseFloat(string(match[1]), 64))
}

func TestScryptLoginsStayWithinTheMemoryLimit(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "200MiB")
	database := t.TempDir() + "/users.db"
	hotpath(t, "users", "import", "../../examples/users.csv", "--db", database)
	s := startService(t, "--db", database, "--max-wait", "0")
	var clients sync.WaitGroup
	for range 16 {
		clients.Go(func() { s.logIn(t, "werkzeug-3.1", "werkzeug-3.1-password", 200) })
	}
	clients.Wait()
	if peak := numberAfter(t, "VmHWM:", testenv.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid)))) / 1024; peak > 200 {
		t.Errorf("the service took %.0f MiB", peak)
	}
}

func TestServeTakesItsMemoryLimitFromItsCgroup(t *testing.T) {
	limit, err := memlimit.FromCgroup()
	if err != nil {
		t.Skip("this process has no memory limit:", err)
	}
	t.Setenv("GOMEMLIMIT", "")
	s, _ := startWithOneUser(t, "--admin-addr", "127.0.0.1:0")
	admin := regexp.MustCompile(`admin on (\S+)`).FindStringSubmatch(s.banner)[1]
	reply, err := http.DefaultClient.Do(testenv.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, admin+"/metrics", nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close() //nolint:errcheck // It was only read.
	if share := numberAfter(t, "go_gc_gomemlimit_bytes", testenv.Must(io.ReadAll(reply.Body))) / float64(limit); share < 0.89 || share > 0.91 {
		t.Errorf("Go's limit is %v of the cgroup's", share)
	}
}
