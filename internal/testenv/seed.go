package testenv

import "flag"

// SeedRapid fixes the seed of property tests, which keeps CI repeatable. Call it
// from TestMain; -rapid.seed=0 then draws a new one.
func SeedRapid() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
