package benchmarks

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hotpath/hotpath/internal/testenv"
)

const connections = 64

var floodTime = flag.Duration("flood", time.Minute, "length of one turn of BenchmarkLogin, in whole seconds")

// loginMethods are those of the users that [usersOfEachMethod] adds, by name.
var loginMethods = map[string]string{"pbkdf2": "pbkdf2:sha256:260000", "scrypt": "scrypt:32768:8:1", "bcrypt": "bcrypt:10", "argon2id": "argon2id:19456:2:1"}

// BenchmarkLogin floods POST /login with wrk, on each engine in turn, for a user of each method.
func BenchmarkLogin(b *testing.B) {
	binary := buildProgram(b, "..", "./cmd/hotpath")
	for _, user := range slices.Sorted(maps.Keys(loginMethods)) {
		b.Run(user, func(b *testing.B) { floodLogins(b, binary, user) })
	}
}

func floodLogins(b *testing.B, binary, user string) {
	wrk, healthz := testenv.Program(b, "wrk"), map[string][]float64{}
	engine := func(name string) rival {
		return rival{name, func() float64 {
			url, stop := serve(b, binary, "--engine", name, "--max-wait", "0")
			defer stop()
			var report bytes.Buffer
			flood := exec.CommandContext(b.Context(), wrk, "-t1", fmt.Sprint("-c", connections), fmt.Sprint("-d", floodTime.Seconds()),
				"--timeout", "30s", "-s", "testdata/login.lua", url+"/login", "--", user)
			flood.Stderr = &report
			if err := flood.Start(); err != nil {
				b.Fatal(err)
			}
			healthz[name] = append(healthz[name], probe(b, url+"/healthz", *floodTime)...)
			var logins, microseconds, failures float64
			if err := flood.Wait(); err != nil || testenv.Must(fmt.Sscan(report.String(), &logins, &microseconds, &failures)) != 3 || failures > 0 {
				b.Fatalf("wrk: %v, %v failures", err, failures)
			}
			// The stdlib engine works on all its requests at once, so when wrk stops it
			// has spent time on each of them. Count them as done.
			if name == "stdlib" {
				logins += connections
			}
			return microseconds / 1000 / logins
		}}
	}
	alternate(b, "ms/login", engine("hotpath"), engine("stdlib"))
	for name, latencies := range healthz {
		b.ReportMetric(quantile(latencies, 0.99), name+"-healthz-p99-ms")
	}
}

// serve starts the service on loopback, on a new database.
func serve(b *testing.B, binary string, flags ...string) (url string, stop func()) {
	return listen(b, append([]string{binary, "serve", "--addr", "127.0.0.1:0", "--db", usersOfEachMethod(b, binary)}, flags...)...)
}

// usersOfEachMethod returns a database in which each user's password is NAME-password.
func usersOfEachMethod(b *testing.B, binary string) string {
	database := filepath.Join(b.TempDir(), "bench.db")
	for name, method := range loginMethods {
		add := exec.CommandContext(b.Context(), binary, "users", "add", name, "--method", method, "--db", database)
		add.Stdin = strings.NewReader(name + "-password")
		testenv.Must(add.Output())
	}
	return database
}

// probe returns latencies in milliseconds. It sends at a fixed interval, without waiting
// for replies, so a stall counts against every request that meets it.
func probe(b *testing.B, url string, duration time.Duration) []float64 {
	const interval = 17 * time.Millisecond // not a multiple of the runtime's 10 ms time slice
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}, Timeout: 30 * time.Second}
	defer client.CloseIdleConnections()
	latencies, clock := make([]float64, duration/interval), time.NewTicker(interval)
	defer clock.Stop()
	var requests sync.WaitGroup
	for i := range latencies {
		<-clock.C
		start := time.Now()
		requests.Go(func() {
			response, err := client.Do(testenv.Must(http.NewRequestWithContext(b.Context(), http.MethodGet, url, nil)))
			if err != nil || response.StatusCode != http.StatusOK {
				b.Error("healthz failed:", err)
				return
			}
			_, _ = io.Copy(io.Discard, response.Body)
			_ = response.Body.Close()
			latencies[i] = time.Since(start).Seconds() * 1000
		})
	}
	requests.Wait()
	return latencies
}
