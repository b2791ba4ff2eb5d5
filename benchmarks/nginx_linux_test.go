package benchmarks

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/hotpath/hotpath/internal/testenv"
)

// connectionsPerWorker keeps each process of nginx, and each shard, under a limit of 20,000 open files.
const connectionsPerWorker = 19_000

const nginxConfig = `daemon off; pid nginx.pid; error_log error.log;
worker_processes %d; worker_rlimit_nofile %d;
events { worker_connections %d; multi_accept on; }
http {
	access_log off; default_type application/json;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
	keepalive_requests 1000000000; keepalive_timeout 10m; client_header_timeout 10m;
	ssl_protocols TLSv1.3; ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256; ssl_certificate cert.pem; ssl_certificate_key key.pem;
	server {
		listen %s reuseport backlog=65535;
		listen %s reuseport backlog=65535 ssl;
		location = /status { stub_status; }
		location / { return 200 '{"status":"ok"}'; }
	}
}`

// startNginx returns the URLs of an nginx that gives a short reply, without and with TLS. Its command follows prefix.
func startNginx(b *testing.B, workers int, prefix ...string) (plain, secure string) {
	folder := b.TempDir()
	testenv.Must(exec.CommandContext(b.Context(), testenv.Program(b, "openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
		"-subj", "/CN=localhost", "-keyout", filepath.Join(folder, "key.pem"), "-out", filepath.Join(folder, "cert.pem")).Output())
	listeners := [2]net.Listener{}
	for i := range listeners {
		listeners[i] = testenv.Must(new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0"))
	}
	plain, secure = listeners[0].Addr().String(), listeners[1].Addr().String()
	_, _ = listeners[0].Close(), listeners[1].Close()
	config := filepath.Join(folder, "nginx.conf")
	testenv.Must(0, os.WriteFile(config, fmt.Appendf(nil, nginxConfig, workers, connectionsPerWorker+100, connectionsPerWorker, plain, secure), 0o600))

	command := slices.Concat(prefix, []string{testenv.Program(b, "nginx"), "-p", folder, "-e", "error.log", "-c", config})
	nginx := exec.CommandContext(b.Context(), command[0], command[1:]...)
	nginx.Stderr, nginx.Cancel = os.Stderr, func() error { return nginx.Process.Signal(syscall.SIGTERM) } // SIGKILL would leave its workers.
	testenv.Must(0, nginx.Start())
	b.Cleanup(func() { _ = nginx.Wait() })
	testenv.Eventually(b, "nginx listens", func() bool {
		conn, err := new(net.Dialer).DialContext(b.Context(), "tcp", secure)
		return err == nil && conn.Close() == nil
	})
	return "http://" + plain + "/", "https://" + secure + "/"
}
