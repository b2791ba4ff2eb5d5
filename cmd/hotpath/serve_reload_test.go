package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hotpath/hotpath/internal/testenv"
)

func fileHas(path, text string) func() bool {
	return func() bool {
		data, _ := os.ReadFile(path)
		return strings.Contains(string(data), text)
	}
}

func writeFile(t *testing.T, path string, data []byte) {
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestSIGHUPReopensTheLog(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs signals")
	}
	folder := t.TempDir()
	log := filepath.Join(folder, "log")
	s := startService(t, "--db", filepath.Join(folder, "test.db"), "--log-file", log, "--log-logins")
	s.logIn(t, "ann", "x", 401)
	_ = os.Rename(log, log+".1")
	_ = os.Mkdir(log, 0o700)
	_ = s.Process.Signal(syscall.SIGHUP)
	testenv.Eventually(t, "the old file has the failure", fileHas(log+".1", "cannot be reopened"))
	_ = os.Remove(log)
	_ = s.Process.Signal(syscall.SIGHUP)
	testenv.Eventually(t, "there is a new file", fileHas(log, "reopened the log"))
	s.call(t, "POST", "/logout", "x", nil)
	testenv.Eventually(t, "it has the next event", fileHas(log, `"msg":"logout"`))
	if !fileHas(log+".1", `"msg":"login","outcome":"unknown_user"`)() || fileHas(log+".1", "logout")() {
		t.Error("the old file has the wrong events")
	}
}

func TestARenewedCertificateIsUsed(t *testing.T) {
	folder, roots := t.TempDir(), x509.NewCertPool()
	certFile, keyFile, log := filepath.Join(folder, "cert"), filepath.Join(folder, "key"), filepath.Join(folder, "log")
	issue := func(serial int64) (cert, key []byte) {
		public, private, _ := ed25519.GenerateKey(nil)
		template := &x509.Certificate{SerialNumber: big.NewInt(serial), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
		cert = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: testenv.Must(x509.CreateCertificate(rand.Reader, template, template, public, private))})
		roots.AppendCertsFromPEM(cert)
		return cert, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: testenv.Must(x509.MarshalPKCS8PrivateKey(private))})
	}
	cert, key := issue(1)
	writeFile(t, certFile, cert)
	writeFile(t, keyFile, key)
	s := startService(t, "--db", filepath.Join(folder, "test.db"), "--tls-cert", certFile, "--tls-key", keyFile, "--log-file", log, "--admin-addr", "127.0.0.1:0")
	address := regexp.MustCompile(`https://(\S+)`).FindStringSubmatch(s.banner)[1]
	served := func() int64 {
		conn := testenv.Must((&tls.Dialer{Config: &tls.Config{RootCAs: roots}}).DialContext(t.Context(), "tcp", address)).(*tls.Conn)
		defer conn.Close() //nolint:errcheck // Nothing was sent.
		return conn.ConnectionState().PeerCertificates[0].SerialNumber.Int64()
	}

	cert, key = issue(2)
	writeFile(t, certFile, cert)
	testenv.Eventually(t, "half of a renewal is a warning", func() bool { return served() == 1 && fileHas(log, "new certificate cannot be used")() })
	writeFile(t, keyFile, key)
	testenv.Eventually(t, "the whole renewal is used", func() bool { return served() == 2 })
}

func TestTheSystemdUnitIsValid(t *testing.T) {
	program, path := testenv.Program(t, "systemd-analyze"), filepath.Join(t.TempDir(), "hotpath.service")
	unit := string(testenv.Must(os.ReadFile("../../examples/hotpath.service")))
	writeFile(t, path, []byte(strings.ReplaceAll(unit, "/usr/local/bin/hotpath", testenv.Program(t, "hotpath"))))
	// An unknown setting is only a warning.
	if out, err := exec.CommandContext(t.Context(), program, "verify", "--man=no", path).CombinedOutput(); err != nil || strings.Contains(string(out), "hotpath.service") {
		t.Errorf("%v: %s", err, out)
	}
}
