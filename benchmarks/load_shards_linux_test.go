package benchmarks

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/hotpath/hotpath/internal/testenv"
)

// activeConnections asks nginx how many connections it has, besides the one that asks.
func activeConnections(b *testing.B, url string) (active int) {
	request := testenv.Must(http.NewRequestWithContext(b.Context(), http.MethodGet, url+"status", nil))
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	testenv.Must(fmt.Sscanf(string(testenv.Must(io.ReadAll(response.Body))), "Active connections: %d", &active))
	return active - 1
}

// BenchmarkFiftyThousand runs the default sweep's top level in four shards on this machine, against nginx
// with four workers. It fails unless nginx had all the connections open at once, and every request succeeded.
func BenchmarkFiftyThousand(b *testing.B) {
	const connections, shards, warmup = 50_000, 4, 10 * time.Second
	hotpath := buildProgram(b, "..", "./cmd/hotpath")
	url, _ := startNginx(b, shards)
	for b.Loop() {
		out, start := b.TempDir(), time.Now().Add(3*time.Second)
		var running sync.WaitGroup
		var peaks [shards]float64
		for i := range shards {
			running.Go(func() {
				shard := exec.CommandContext(b.Context(), "sh", "-c", fmt.Sprint("ulimit -n ", connectionsPerWorker, ` && exec "$@"`), "sh",
					hotpath, "load", url, "-t1", fmt.Sprint("-c", connections), "--shard", fmt.Sprint(i, "/", shards), "--out", out,
					"--start-at", start.Format(time.RFC3339Nano), "--warmup", warmup.String(), "--duration", loadTime.String())
				if printed, err := shard.CombinedOutput(); err != nil {
					b.Errorf("%v: %s", err, printed)
				}
				peaks[i] = billOf(shard.ProcessState).peakMB
			})
		}
		time.Sleep(time.Until(start.Add(warmup)))
		open := activeConnections(b, url)
		running.Wait()

		files := testenv.Must(filepath.Glob(filepath.Join(out, "*.json")))
		merged := testenv.Must(exec.CommandContext(b.Context(), hotpath, append([]string{"report", "--merge", "--json", "--out", out}, files...)...).Output())
		var run struct {
			Levels []struct {
				Connections, Attempts, OK, Reconnects int
				QPS                                   float64
				Latency                               struct{ P50, P99 float64 } `json:"latency_ms"`
			}
		}
		testenv.Must(0, json.Unmarshal(merged, &run))
		level := run.Levels[0]
		if open != connections || level.Connections != connections || level.OK < connections || level.OK != level.Attempts || level.Reconnects > 0 {
			b.Fatalf("nginx had %d connections; got %+v", open, level)
		}
		for unit, value := range map[string]float64{
			"ns/op": 0, "connections": float64(open), "QPS": level.QPS, "p50-ms": level.Latency.P50, "p99-ms": level.Latency.P99, "MB/shard": quantile(peaks[:], 0.99),
		} {
			b.ReportMetric(value, unit)
		}
	}
}
