//go:build unix && !purego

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
	if _, ok := errors.AsType[unix.Errno](err); !ok || a.used != 0 || len(a.groups) != 0 {
		t.Errorf("got %v, with %d bytes in %d groups", err, a.used, len(a.groups))
	}
}
