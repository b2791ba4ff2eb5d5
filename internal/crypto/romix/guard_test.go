package romix

import (
	"testing"

	"github.com/hotpath/hotpath/internal/testenv"
)

func TestKernelsStayInBounds(t *testing.T) {
	for _, r := range []int{1, 2, 3, 8, 33} {
		for _, atEnd := range []bool{false, true} {
			checkKernels(t, r, func(blocks int) []Block { return testenv.AgainstDeadPage[Block](t, blocks, atEnd) })
		}
	}
}
