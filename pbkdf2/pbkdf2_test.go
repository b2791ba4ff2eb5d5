package pbkdf2

import (
	"bytes"
	"context"
	"crypto/fips140"
	"crypto/md5"
	stdpbkdf2 "crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"errors"
	"fmt"
	"hash"
	"math"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotpath/hotpath/internal/cpu"
	"github.com/hotpath/hotpath/internal/testenv"
)

// inverted has SHA-256's size and methods, and other results.
type inverted struct{ hash.Hash }

func (h inverted) Sum(b []byte) []byte {
	b = h.Hash.Sum(b)
	b[len(b)-1] ^= 0xff
	return b
}

var hashes = map[string]func() hash.Hash{
	"sha256": sha256.New, "sha224": sha256.New224, "sha1": sha1.New, "md5": md5.New,
	"sha512": sha512.New, "sha512_256": sha512.New512_256, "sha512_224": sha512.New512_224,
	"sha3_256":  func() hash.Hash { return sha3.New256() },
	"lookalike": func() hash.Hash { return inverted{sha256.New()} },
	"prefixed": func() hash.Hash {
		h := sha256.New()
		h.Write([]byte("prefix"))
		return h
	},
}

func forEachKernel(t *testing.T, test func(t *testing.T)) {
	defer func(chosen []*fusedHash) { fusedHashes = chosen }(fusedHashes)
	for _, kernel := range cpu.SHA256Kernels {
		fusedHashes = newFusedHashes(kernel)
		t.Run(kernel.String(), test)
	}
}

func compare(t *testing.T, name, password string, salt []byte, iter, keyLength int) {
	t.Helper()
	h := hashes[name]
	want, wantErr := stdpbkdf2.Key(h, password, salt, iter, keyLength)
	for _, ctx := range []context.Context{context.Background(), t.Context()} {
		got, err := KeyContext(ctx, h, password, salt, iter, keyLength)
		if !bytes.Equal(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Errorf("%s, password of %d, salt of %d, %d iterations, length %d:\n got %x, %v\nwant %x, %v",
				name, len(password), len(salt), iter, keyLength, got, err, want, wantErr)
		}
	}
}

func TestEveryLength(t *testing.T) {
	data := make([]byte, 300)
	_, _ = rand.NewChaCha8([32]byte{2}).Read(data)
	for name := range hashes {
		for n := range 200 {
			compare(t, name, string(data[:n]), data[200:216], minFusedIterations, 32)
			compare(t, name, "password", data[:n], minFusedIterations, 32)
			compare(t, name, "password", data[200:216], minFusedIterations, n)
		}
		for _, n := range []int{-1, math.MinInt, math.MaxInt, math.MaxInt - 64} {
			if n < 0 || n > math.MaxInt32 || n == math.MaxInt {
				compare(t, name, "password", nil, 100, n)
			}
		}
	}
}

func TestIterationCounts(t *testing.T) {
	forEachKernel(t, func(t *testing.T) {
		for _, name := range []string{"sha256", "sha224", "sha1"} {
			for _, iter := range []int{math.MinInt, -1, 0, 1, 2, 15, 16, 17, 192, 193, 194, 768, 769, 770, 16*768 + 1, 16*768 + 2} {
				compare(t, name, "password", []byte("salt"), iter, 40)
			}
		}
	})
}

func TestValidLength(t *testing.T) {
	if math.MaxInt == math.MaxInt32 {
		t.Skip("an int cannot reach the limit")
	}
	blocks := uint32(math.MaxUint32)
	if limit := int(blocks) * 28; !validLength(limit, 28) || validLength(limit+1, 28) {
		t.Errorf("the longest key is not %d bytes", limit)
	}
}

func TestKernelIsChosen(t *testing.T) {
	for name, h := range hashes {
		want := cpu.SHA256 != cpu.Stdlib && (name == "sha256" || name == "sha224" || name == "prefixed")
		if got := findFused(h()) != nil; got != want {
			t.Errorf("%s: fused = %v, want %v", name, got, want)
		}
	}
}

func TestMatchesOpenSSL(t *testing.T) {
	for _, name := range []string{"sha256", "sha224"} {
		out, err := exec.CommandContext(t.Context(), testenv.Program(t, "openssl"), "kdf", "-keylen", "70", "-kdfopt", "digest:"+name,
			"-kdfopt", "pass:correct horse", "-kdfopt", "salt:0123456789abcdef", "-kdfopt", "iter:5000", "-binary", "PBKDF2").Output()
		if err != nil {
			testenv.Missing(t, "OpenSSL 3: "+err.Error())
		}
		if got, err := Key(hashes[name], "correct horse", []byte("0123456789abcdef"), 5000, 70); err != nil || !bytes.Equal(got, out) {
			t.Errorf("%s: got %x, %v; want %x", name, got, err, out)
		}
	}
}

func TestNoCallerGetsAnothersKey(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	calls := 12
	if testing.Short() {
		calls = 2
	}
	forEachKernel(t, func(t *testing.T) {
		var finished, cancelled atomic.Int64
		var callers sync.WaitGroup
		for caller := range 96 { // enough to fill sixteen lanes on each core
			callers.Go(func() {
				random := rand.New(rand.NewPCG(7, uint64(caller)))
				for call := range calls {
					h := hashes[[]string{"sha256", "sha256", "sha256", "sha224"}[random.IntN(4)]]
					password := strings.Repeat(fmt.Sprint(caller, "/", call), 1+random.IntN(20))
					salt := fmt.Append(nil, random.Uint64())
					iter, keyLength := 1+random.IntN(1<<(5+random.IntN(10))), 1+random.IntN(64)
					ctx, cancel := context.WithCancel(t.Context())
					if random.IntN(3) == 0 {
						time.AfterFunc(time.Duration(random.IntN(2000))*time.Microsecond, cancel)
						if random.IntN(2) == 0 && !fips140.Enabled() {
							iter = math.MaxInt32 // only cancellation ends it
						}
					}
					got, err := KeyContext(ctx, h, password, salt, iter, keyLength)
					stopped := ctx.Err() != nil
					cancel()
					if stopped && errors.Is(err, context.Canceled) && got == nil {
						cancelled.Add(1)
						continue
					}
					finished.Add(1)
					if want, _ := stdpbkdf2.Key(h, password, salt, iter, keyLength); err != nil || !bytes.Equal(got, want) {
						t.Errorf("caller %d, call %d: got %x, %v; want %x", caller, call, got, err, want)
					}
				}
			})
		}
		callers.Wait()
		if finished.Load() == 0 || cancelled.Load() == 0 && !fips140.Enabled() {
			t.Errorf("%d finished and %d cancelled; want some of each", finished.Load(), cancelled.Load())
		}
	})
}

func TestDeadlineStopsEveryHash(t *testing.T) {
	if fips140.Enabled() {
		t.Skip("the validated module cannot be stopped")
	}
	for name, h := range hashes {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		if key, err := KeyContext(ctx, h, "password", nil, math.MaxInt, 32); key != nil || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %x, %v", name, key, err)
		}
		cancel()
	}
}

func TestAllocationsDoNotGrowWithIterations(t *testing.T) {
	for _, name := range []string{"sha256", "sha224", "sha1"} {
		allocations := func(iter int) float64 {
			return testing.AllocsPerRun(3, func() { _, _ = KeyContext(t.Context(), hashes[name], "password", nil, iter, 20) })
		}
		if few, many := allocations(100), allocations(30_000); many > few {
			t.Errorf("%s: %v allocations at 100 iterations, %v at 30,000", name, few, many)
		}
	}
}

// Sharing lanes across synctest bubbles would be a fatal error in users' tests.
func TestCallersInSynctestBubbles(t *testing.T) {
	var bubbles sync.WaitGroup
	for range 4 {
		bubbles.Go(func() {
			synctest.Test(t, func(t *testing.T) {
				var callers sync.WaitGroup
				for range 2 * runtime.GOMAXPROCS(0) {
					callers.Go(func() { compare(t, "sha256", "password", nil, 5000, 32) })
				}
				callers.Wait()
			})
		})
	}
	bubbles.Wait()
}
