package throttle_test

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/hotpath/hotpath/throttle"
)

var client = netip.MustParseAddr("192.0.2.1")

func ExampleNew() {
	guesses := throttle.New(throttle.Config{PerAccount: 2})
	logIn := func(name, password string) int {
		attempt := throttle.Attempt{Name: name, Address: client}
		if guesses.Wait(attempt) > 0 {
			return 429
		}
		right := password == "secret" // Use package password here.
		if guesses.Record(attempt, right) > 0 {
			return 429
		} else if !right {
			return 401
		}
		return 200
	}
	fmt.Println(logIn("ann", "a"), logIn("Ann", "b"), logIn("ann", "secret"), logIn("bob", "secret"))
	// Output: 401 401 429 200
}

func ExampleThrottle_Wait() {
	guesses := throttle.New(throttle.Config{PerAccount: 1})
	attempt := throttle.Attempt{Name: "ann", Address: client, UserID: "42", PasswordHash: "the old hash"}
	guesses.Record(attempt, false)
	fmt.Println(guesses.Wait(attempt).Round(10 * time.Minute))

	attempt.PasswordHash = "the hash after a reset"
	fmt.Println(guesses.Wait(attempt))
	// Output:
	// 10m0s
	// 0s
}

func ExampleThrottle_Record() {
	guesses := throttle.New(throttle.Config{PerAccount: 1})
	attempt := throttle.Attempt{Name: "ann", Address: client}

	// Two guesses arrive together, and both may be checked. Only the first may be answered.
	fmt.Println(guesses.Wait(attempt) == 0, guesses.Wait(attempt) == 0)
	fmt.Println(guesses.Record(attempt, false) == 0, guesses.Record(attempt, true) == 0)
	// Output:
	// true true
	// true false
}
