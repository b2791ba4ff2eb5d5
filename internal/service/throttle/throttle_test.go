package throttle

import (
	"fmt"
	"net/netip"
	"testing"
	"time"
)

var (
	noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	home = netip.MustParseAddr("192.0.2.1")
)

func stranger(n int) netip.Addr {
	return netip.AddrFrom4([4]byte{10, byte(n >> 16), byte(n >> 8), byte(n)})
}

// answered returns how many of n wrong guesses, sent together, learn their outcome.
func answered(t *Throttle, at time.Time, n int, guess func(int) (string, netip.Addr)) (count int) {
	for i := range n {
		if t.Record(t.Attempt(guess(i)), false, at) == 0 {
			count++
		}
	}
	return count
}

func TestLimits(t *testing.T) {
	spellings := []string{"zoe", "ZOE", "Zoë", "zoe\u0308", "ｚoe", "z\u200boe", "zo\x01e"}
	for name, c := range map[string]struct {
		guess func(int) (string, netip.Addr)
		want  int
	}{
		"one account":   {func(i int) (string, netip.Addr) { return "zoe", stranger(i) }, 5},
		"its spellings": {func(i int) (string, netip.Addr) { return spellings[i%len(spellings)], stranger(i) }, 5},
		"one address":   {func(i int) (string, netip.Addr) { return fmt.Sprint(i), home }, 10},
		"one IPv6 network": {func(i int) (string, netip.Addr) {
			return fmt.Sprint(i), netip.MustParseAddr(fmt.Sprint("2001:db8::", i))
		}, 10},
		"many IPv6 nets": {func(i int) (string, netip.Addr) {
			return fmt.Sprint(i), netip.MustParseAddr(fmt.Sprint("2001:db8:0:", i, "::1"))
		}, 100},
		"nothing in common": {func(i int) (string, netip.Addr) { return fmt.Sprint(i), stranger(i) }, 100},
	} {
		if got := answered(New(Limits{5, 10, time.Minute}, noon), noon, 100, c.guess); got != c.want {
			t.Errorf("%s: %d guesses were answered, want %d", name, got, c.want)
		}
		if got := answered(New(Limits{}, noon), noon, 100, c.guess); got != 100 {
			t.Errorf("%s: with no limits, %d guesses were answered", name, got)
		}
	}
}

func atZoe(i int) (string, netip.Addr) { return "zoe", stranger(i) }

func TestFailuresAreForgivenEvenly(t *testing.T) {
	throttle := New(Limits{5, 0, time.Minute}, noon)
	answered(throttle, noon, 100, atZoe)
	attempt := throttle.Attempt("zoe", home)
	if wait, right := throttle.Wait(attempt, noon), throttle.Record(attempt, true, noon); wait != 12*time.Second || right != wait {
		t.Errorf("the waits are %v, and %v for the right password", wait, right)
	}
	if soon, later := answered(throttle, noon.Add(24*time.Second), 100, atZoe), answered(throttle, noon.Add(time.Hour), 100, atZoe); soon != 2 || later != 5 {
		t.Errorf("%d and %d guesses were answered", soon, later)
	}
}

func TestStrangersCannotLockAnOwnerOut(t *testing.T) {
	throttle := New(Limits{5, 10, time.Minute}, noon)
	throttle.Record(throttle.Attempt("zoe", home), true, noon)
	throttle.Record(throttle.Attempt("ZOE", stranger(0)), true, noon)
	answered(throttle, noon, 100, atZoe)
	if throttle.Wait(throttle.Attempt("zoe", stranger(0)), noon) == 0 {
		t.Error("the owner of a like name is trusted")
	}
	if got := answered(throttle, noon, 100, func(int) (string, netip.Addr) { return "zoe", home }); got != 5 {
		t.Errorf("%d guesses from home were answered", got)
	}
}

func TestAFloodOfNamesFreesNoAccount(t *testing.T) {
	throttle := New(Limits{5, 0, time.Minute}, noon)
	answered(throttle, noon, 5, atZoe)
	for key := range uint64(4 * sets * ways) {
		throttle.Record(Attempt{name: key}, false, noon.Add(time.Second))
	}
	if throttle.Wait(throttle.Attempt("zoe", home), noon.Add(time.Second)) == 0 {
		t.Error("the account was forgotten")
	}
}

func TestNamesOfOneAccountShareACount(t *testing.T) {
	for _, trusted := range []bool{false, true} {
		throttle := New(Limits{5, 0, time.Minute}, noon)
		attempt := func(i int) Attempt { return throttle.WithAccount(throttle.Attempt(fmt.Sprint(i), home), "zoe") }
		for i := 0; trusted && i < 100; i++ {
			throttle.Record(attempt(i), true, noon)
		}
		count := 0
		for i := range 100 {
			if throttle.Record(attempt(i), false, noon) == 0 {
				count++
			}
		}
		if other := throttle.WithAccount(throttle.Attempt("ann", home), "ann"); count != 5 || throttle.Wait(other, noon) > 0 {
			t.Errorf("trusted %v: %d guesses were answered, and another account waits %v", trusted, count, throttle.Wait(other, noon))
		}
	}
}
