package pbkdf2sha

import (
	"testing"
	"unsafe"

	"github.com/hotpath/hotpath/internal/testenv"
)

func TestKernelsStayInBounds(t *testing.T) { forEachBatch(t, checkBounds[uint32], checkBounds[uint64]) }

func checkBounds[W Word](t *testing.T, b batch[W]) {
	for _, atEnd := range []bool{false, true} {
		chains := testenv.AgainstDeadPage[*Chain[W]](t, b.count, atEnd)
		for i := range chains {
			chains[i] = &testenv.AgainstDeadPage[Chain[W]](t, 1, atEnd)[0]
		}
		b.checkAgainstTwin(t, chains, 3)
	}
}

func TestKernelsTakeUnalignedChains(t *testing.T) {
	forEachBatch(t, checkUnaligned[uint32], checkUnaligned[uint64])
}

func checkUnaligned[W Word](t *testing.T, b batch[W]) {
	chains := make([]*Chain[W], b.count)
	for i := range chains {
		chains[i] = (*Chain[W])(unsafe.Pointer(&testenv.AgainstDeadPage[W](t, 33+i, true)[0]))
	}
	b.checkAgainstTwin(t, chains, 3)
}
