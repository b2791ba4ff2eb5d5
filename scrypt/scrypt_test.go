package scrypt_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os/exec"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	xscrypt "golang.org/x/crypto/scrypt"

	"github.com/hotpath/hotpath/internal/testenv"
	"github.com/hotpath/hotpath/scrypt"
)

func ExampleKey() {
	// The second vector of RFC 7914, section 12. Real salts are random.
	key, err := scrypt.Key([]byte("password"), []byte("NaCl"), 1024, 8, 16, 32)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%x\n", key)
	// Output: fdbabe1c9d3472007856e7190d01e9fe7c6ad7cbc8237830e77376634b373162
}

func compare(t *testing.T, password, salt []byte, n, r, p, keyLen int) {
	t.Helper()
	want, wantErr := xscrypt.Key(password, salt, n, r, p, keyLen)
	if got, err := scrypt.Key(password, salt, n, r, p, keyLen); !bytes.Equal(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
		t.Errorf("%d:%d:%d, length %d:\n got %x, %v\nwant %x, %v", n, r, p, keyLen, got, err, want, wantErr)
	}
}

func TestMatchesXCrypto(t *testing.T) {
	data := bytes.Repeat([]byte("abcdefg\x00"), 20)
	for n := range data {
		compare(t, data[:n], data[n:], 4, 1, 1, 1+n)
	}
	for _, c := range [][3]int{
		{0, 8, 1}, {1, 8, 1}, {-2, 8, 1}, {7, 8, 1}, {math.MinInt, 8, 1}, {16, 0, 1}, {16, 1, 0}, {16, -1, -1},
		{16, 1 << 15, 1 << 15}, {16, 1, 1 << 30}, {16, math.MaxInt, 2}, {16, math.MaxInt/2 + 1, 4}, {math.MaxInt/2 + 1, 1, 1},
		{65536, 1, 1}, // RFC 7914 forbids it, and x/crypto does not
	} {
		compare(t, nil, nil, c[0], c[1], c[2], 32)
	}
	for _, keyLen := range []int{0, -1} {
		if key, err := scrypt.Key(nil, nil, 2, 1, 1, keyLen); key != nil || err == nil {
			t.Errorf("length %d: got %x, %v", keyLen, key, err)
		}
	}
}

func TestMatchesOpenSSL(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "openssl"), "kdf", "-keylen", "70", "-kdfopt", "pass:correct horse",
		"-kdfopt", "salt:0123456789abcdef", "-kdfopt", "n:512", "-kdfopt", "r:8", "-kdfopt", "p:5", "-binary", "SCRYPT").Output()
	if err != nil {
		testenv.Missing(t, "OpenSSL 3: "+err.Error())
	}
	if got, err := scrypt.Key([]byte("correct horse"), []byte("0123456789abcdef"), 512, 8, 5, 70); err != nil || !bytes.Equal(got, out) {
		t.Errorf("got %x, %v; want %x", got, err, out)
	}
}

func TestDeadlineStopsTheHash(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if key, err := scrypt.KeyContext(ctx, nil, nil, 1<<18, 2, 1000, 32); key != nil || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %x, %v", key, err)
	}
}

func TestWarmCallAllocatesLittle(t *testing.T) {
	var before, after runtime.MemStats
	for range 2 {
		runtime.ReadMemStats(&before)
		_, _ = scrypt.Key([]byte("password"), []byte("salt"), 4096, 8, 1, 64)
		runtime.ReadMemStats(&after)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 64<<10 {
		t.Errorf("%d bytes", allocated)
	}
}

func TestAnyBudgetGivesTheSameKeys(t *testing.T) {
	standard := scrypt.SetMemoryBudget(1)
	compare(t, nil, nil, 64, 8, 5, 32)
	if previous := scrypt.SetMemoryBudget(-1); previous != 1 || standard < 512<<20 || scrypt.SetMemoryBudget(0) != standard {
		t.Errorf("the budget went from %d to %d", standard, previous)
	}
}

// Sharing a queue across synctest bubbles would be a fatal error in users' tests.
func TestCallersInSynctestBubbles(t *testing.T) {
	defer scrypt.SetMemoryBudget(scrypt.SetMemoryBudget(64 << 10))
	var bubbles sync.WaitGroup
	for range 4 {
		bubbles.Go(func() { compare(t, nil, nil, 64, 8, 8, 32) })
		bubbles.Go(func() { synctest.Test(t, func(t *testing.T) { compare(t, nil, nil, 64, 8, 8, 32) }) })
	}
	bubbles.Wait()
}
