package bench

import (
	"errors"
	"fmt"

	"github.com/hotpath/hotpath/internal/measure/result"
)

// DefaultTolerance is the largest slowdown that passes by default, in percent.
const DefaultTolerance = 5

// Check returns an error if any benchmark regressed.
func Check(outcome *result.Benchmarks) error {
	switch outcome.Regressions {
	case 0:
		return nil
	case 1:
		return errors.New("1 benchmark regressed")
	}
	return fmt.Errorf("%d benchmarks regressed", outcome.Regressions)
}
