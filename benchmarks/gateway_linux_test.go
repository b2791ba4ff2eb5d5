package benchmarks

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/hotpath/hotpath/internal/testenv"
)

// BenchmarkGateway runs examples/gateway on hotpath and on the standard library. Both keep all
// their connections open throughout. In a turn, a version's next process sends a burst of lines
// to each of its clients, and opens their replies. A message is one that the gateway seals or opens.
//
// CPU time is the gateway's user and system time. Memory is its peak resident set so far, which
// leaves out the kernel's memory for sockets.
func BenchmarkGateway(b *testing.B) {
	binary := buildProgram(b, "..", "./examples/gateway")
	b.Setenv("GATEWAY_SECRET", rand.Text()+rand.Text())
	// An idle P would add the time that it spins.
	b.Setenv("GOMAXPROCS", "1")
	for _, connections := range []int{2000, 100_000} {
		b.Run(fmt.Sprint("connections=", connections), func(b *testing.B) {
			names := []string{"hotpath", "stdlib"}
			fleets := [][]*gatewayProcess{startGateways(b, binary, connections), startGateways(b, binary, connections, "-stdlib")}
			for _, fleet := range fleets {
				for _, g := range fleet {
					g.connect(b, binary)
				}
			}
			for _, load := range []struct{ size, burst int }{{144, 1}, {144, 8}, {1024, 8}} {
				b.Run(fmt.Sprintf("bytes=%d/burst=%d", load.size, load.burst), func(b *testing.B) {
					var rivals []rival
					for i, fleet := range fleets {
						turns := 0
						rivals = append(rivals, rival{names[i], func() float64 {
							g := fleet[turns%len(fleet)]
							turns++
							return float64(g.exchange(b, load.size, load.burst)) / float64(2*load.burst*g.clients)
						}})
					}
					for i, costs := range alternate(b, "cpu-ns/msg", rivals...) {
						if len(costs) < len(fleets[i]) {
							b.Logf("only %d of the %d %s processes were timed", len(costs), len(fleets[i]), names[i])
						}
						peak := 0.0
						for _, g := range fleets[i] {
							peak += peakMiB(g.server.Process)
						}
						// The mean counts the turns in which garbage was collected.
						b.ReportMetric(1e9*float64(len(costs))/total(costs), names[i]+"-msgs/cpu-s")
						b.ReportMetric(1024*peak/float64(connections), names[i]+"-KiB/conn")
					}
					b.ReportMetric(float64(len(fleets[0])), "processes")
				})
			}
			for _, fleet := range fleets {
				for _, g := range fleet {
					g.finish(b)
				}
			}
		})
	}
}

// connectionsPerProcess keeps below the limit on open files, and within half of the ephemeral ports,
// past which Linux is slow to find a free one. Each gateway has its own port, so the clients of
// different gateways can use the same ports, and one loopback address is enough.
func connectionsPerProcess(b *testing.B) int {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil || files.Max < 1024 {
		b.Fatalf("needs a hard limit of 1024 open files or more: %d, %v", files.Max, err)
	}
	var low, high uint64
	testenv.Must(fmt.Sscan(string(testenv.Must(os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range"))), &low, &high))
	return int(min(files.Max-100, (high-low)/2))
}

// A gatewayProcess is one `gateway serve`, and the `gateway listen` that holds its clients.
type gatewayProcess struct {
	server, listener *gatewayCommand
	addr             string
	clients, lines   int
}

func startGateways(b *testing.B, binary string, connections int, flags ...string) (fleet []*gatewayProcess) {
	for left := (connections-1)/connectionsPerProcess(b) + 1; left > 0; left-- {
		g := &gatewayProcess{clients: connections / left}
		connections -= g.clients
		g.server = startGatewayCommand(b, binary, append([]string{"serve", "-addr", "127.0.0.1:0", "-clients", strconv.Itoa(g.clients)}, flags...)...)
		g.addr = g.server.expect(b, "gateway: serving on ")
		fleet = append(fleet, g)
	}
	return fleet
}

// connect gives both versions the same clients. The first line warms every connection up.
func (g *gatewayProcess) connect(b *testing.B, binary string) {
	g.listener = startGatewayCommand(b, binary, "listen", "-addr", g.addr, "-clients", strconv.Itoa(g.clients))
	g.exchange(b, 16, 1)
}

// exchange returns the gateway's CPU time for a burst of lines and all their replies.
func (g *gatewayProcess) exchange(b *testing.B, size, burst int) time.Duration {
	before, line := g.server.cpuTime(b), strings.Repeat("x", size-1)+"\n"
	testenv.Must(io.WriteString(g.server.input, strings.Repeat(line, burst)))
	for range burst {
		g.lines++
		g.listener.expect(b, line[:size-1])
		g.server.expect(b, fmt.Sprint(g.lines*g.clients, " replies"))
	}
	return g.server.cpuTime(b) - before
}

// finish fails unless both sides counted every message.
func (g *gatewayProcess) finish(b *testing.B) {
	_ = g.server.input.Close()
	g.server.expect(b, fmt.Sprintf("gateway: sent %d messages and received %[1]d ", g.lines*g.clients))
	g.listener.expect(b, fmt.Sprintf("gateway: received %d messages on %d connections", g.lines*g.clients, g.clients))
}

type gatewayCommand struct {
	*exec.Cmd
	input  io.WriteCloser
	pipe   *os.File
	output *bufio.Reader
}

// startGatewayCommand starts a process that ends with the benchmark, even if that is killed.
func startGatewayCommand(b *testing.B, binary string, arguments ...string) *gatewayCommand {
	c := &gatewayCommand{Cmd: exec.CommandContext(b.Context(), binary, arguments...)}
	c.input, c.pipe = testenv.Must(c.StdinPipe()), testenv.Must(c.StdoutPipe()).(*os.File)
	c.output, c.Stderr = bufio.NewReader(c.pipe), c.Stdout
	c.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := c.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = c.Wait() })
	return c
}

// expect reads a line of output that must start with prefix, and returns the rest.
func (c *gatewayCommand) expect(b *testing.B, prefix string) string {
	if err := c.pipe.SetReadDeadline(time.Now().Add(2 * time.Minute)); err != nil {
		b.Fatal(err)
	}
	line, err := c.output.ReadString('\n')
	rest, found := strings.CutPrefix(line, prefix)
	if err != nil || !found {
		b.Fatalf("gateway %s printed %q, want %.60q: %v", c.Args[1], line, prefix, err)
	}
	return strings.TrimSpace(rest)
}

// cpuTime reads the clock of clock_getcpuclockid(3), because /proc counts only in steps of 10 ms.
func (c *gatewayCommand) cpuTime(b *testing.B) time.Duration {
	var spent syscall.Timespec
	if _, _, errno := syscall.Syscall(syscall.SYS_CLOCK_GETTIME, uintptr(^c.Process.Pid<<3|2), uintptr(unsafe.Pointer(&spent)), 0); errno != 0 {
		b.Fatal(errno)
	}
	return time.Duration(spent.Nano())
}
