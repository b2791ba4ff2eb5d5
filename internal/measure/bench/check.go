package bench

import (
	"errors"
	"fmt"

	"github.com/hotpath/hotpath/internal/measure/result"
)

// DefaultTolerance is the largest slowdown that passes by default, in percent.
const DefaultTolerance = 5

// Check returns an error if any benchmark regressed. If strict is set, an inconclusive slowdown is an error too.
func Check(outcome *result.Benchmarks, strict bool) error {
	switch {
	case outcome.Regressions > 0:
		return errors.New(result.Count(outcome.Regressions, "benchmark") + " regressed")
	case outcome.Inconclusive > 0 && strict:
		return fmt.Errorf("the slowdown of %s is inconclusive; measure again with a higher count", result.Count(outcome.Inconclusive, "benchmark"))
	}
	return nil
}
