//go:build !purego

package arena

import (
	"errors"
	"math"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hotpath/hotpath/internal/crypto/romix"
)

func TestRefusedMappingIsAnError(t *testing.T) {
	a := New(0)
	_, err := a.Borrow(t.Context(), math.MaxInt/romix.BlockSize-1, 1)
	if _, ok := errors.AsType[unix.Errno](err); !ok || a.used != 0 || a.onLoan != 0 {
		t.Errorf("got %v, with %d bytes in %d loans", err, a.used, a.onLoan)
	}
}
