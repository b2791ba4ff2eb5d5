package testenv

import (
	"flag"
	"math/rand/v2"
)

// RandomBytes returns n bytes drawn from random.
func RandomBytes(random *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(random.Uint32()) //nolint:gosec // Any eight bits will do.
	}
	return b
}

// SeedRapid fixes the seed of property tests, which keeps CI repeatable. Call it
// from TestMain; -rapid.seed=0 then draws a new one.
func SeedRapid() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
