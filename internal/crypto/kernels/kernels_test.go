package kernels

import (
	"os"
	"strings"
	"testing"
)

// CI works the names out from /proc/cpuinfo, so that a fault in detection cannot
// turn the tests of a kernel into skips.
func TestExpectedKernels(t *testing.T) {
	var names []string
	for _, a := range All {
		names = append(names, For(a.Work))
	}
	got, want := strings.Join(names, " "), os.Getenv("HOTPATH_TEST_KERNELS")
	if want == "" {
		t.Skipf("HOTPATH_TEST_KERNELS is not set; running %s", got)
	}
	if got != want {
		t.Fatalf("running %s, want %s", got, want)
	}
}
