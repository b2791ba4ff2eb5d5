// .ci/kernels adds this file to package cpu with go test -overlay.

package cpu

import (
	"os"

	"github.com/hotpath/hotpath/internal/testenv/emulator"
)

func init() {
	usable, err := emulator.Install("github.com/hotpath/hotpath", os.Getenv("HOTPATH_TEST_TRACE"))
	if err != nil {
		panic(err)
	}
	for feature, on := range map[Features]bool{SHA: usable.SHA, VAES: usable.VAES, AVX512F | AVX512VL | AVX512BW: usable.AVX512} {
		if on {
			Host |= feature
		}
	}
}
