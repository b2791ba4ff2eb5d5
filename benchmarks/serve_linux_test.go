package benchmarks

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hotpath/hotpath/internal/testenv"
)

// measureLevel runs `hotpath load` for one level of -load seconds.
func measureLevel(b *testing.B, command ...string) (level struct {
	QPS      float64
	Attempts int
	Statuses map[int]int
	Errors   struct{ Timeout int }
}) {
	out := testenv.Must(exec.CommandContext(b.Context(), command[0], append(command[1:], "-d", loadTime.String(), "--json", "--out", b.TempDir())...).Output())
	if err := json.Unmarshal(out, &struct{ Levels *[1]any }{&[1]any{&level}}); err != nil || level.Statuses[200]+level.Statuses[503]+level.Errors.Timeout != level.Attempts {
		b.Fatalf("%v: %s", err, out)
	}
	return level
}

// BenchmarkMiddleware loads /healthz with the client on core 0 and each server on
// core 1. Each "x" metric is the time per reply divided by the bare server's, so the
// share of the bare server's requests per second is 1/x.
func BenchmarkMiddleware(b *testing.B) {
	if runtime.NumCPU() < 2 {
		b.Skip("needs two cores")
	}
	taskset, hotpath := testenv.Program(b, "taskset"), buildProgram(b, "..", "./cmd/hotpath")
	database := usersOfEachMethod(b, hotpath)
	for connections, warmup := range map[string]string{"200": "100ms", "10000": "1.5s"} {
		b.Run("connections="+connections, func(b *testing.B) {
			server := func(name string, arguments ...string) rival {
				url, stop := listen(b, append([]string{taskset, "-c", "1", hotpath}, append(arguments, "--addr", "127.0.0.1:0")...)...)
				b.Cleanup(stop)
				url = strings.TrimSuffix(url, "/healthz") + "/healthz"
				return rival{name, func() float64 {
					return 1e6 / measureLevel(b, taskset, "-c", "0", hotpath, "load", url, "-c", connections, "--warmup", warmup).QPS
				}}
			}
			alternate(b, "us/reply", server("bare", "baseline"),
				server("none", "serve", "--db", database, "--middlewares", "none"),
				server("default", "serve", "--db", database),
				server("all", "serve", "--db", database, "--log-file", filepath.Join(b.TempDir(), "log"),
					"--middlewares", "recovery,requestid,logger,metrics,secure,nocache,cors,options,dump"))
		})
	}
}

// BenchmarkOverload compares the peak rate of logins with the successful logins per second when
// eight times as many are sent, by clients that give up after two seconds. The service then has
// its default settings. The client shares the cores.
func BenchmarkOverload(b *testing.B) {
	hotpath := buildProgram(b, "..", "./cmd/hotpath")
	for _, users := range [][]string{{"pbkdf2"}, {"scrypt"}, {"bcrypt"}, {"argon2id"}, {"pbkdf2", "scrypt", "bcrypt", "argon2id"}} {
		b.Run(strings.Join(users, "+"), func(b *testing.B) {
			var lines []byte
			for _, user := range users {
				lines = fmt.Appendf(lines, "username=%s&password=%[1]s-password\n", user)
			}
			bodies := filepath.Join(b.TempDir(), "bodies")
			if err := os.WriteFile(bodies, lines, 0o600); err != nil {
				b.Fatal(err)
			}
			timeouts := 0
			logins := func(flags []string, arguments ...string) float64 {
				url, stop := serve(b, hotpath, flags...)
				defer stop()
				level := measureLevel(b, append([]string{hotpath, "load", url + "/login", "--bodies", bodies, "--warmup", "3s"}, arguments...)...)
				timeouts += level.Errors.Timeout
				return level.QPS
			}
			atPeak := func() float64 { return logins([]string{"--max-wait", "0"}, "-c", "96") }
			rate := fmt.Sprintf("%.0f", 8*atPeak())
			// The figure x-peak is the rate under overload, as a share of the peak.
			alternate(b, "ms/login",
				rival{"overload", func() float64 { return 1e3 / logins(nil, "-c", "3000", "--timeout", "2s", "--rate", rate) }},
				rival{"peak", func() float64 { return 1e3 / atPeak() }})
			b.ReportMetric(float64(timeouts), "timeouts")
		})
	}
}
