package testenv

import (
	"testing"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

// EachKernel runs a subtest on each kernel that this process can run. It switches
// the kernel for the whole process, so no test may run in parallel.
func EachKernel[T any](t *testing.T, choice *cpu.Choice[T], test func(*testing.T)) {
	defer func(chosen cpu.Kernel[T]) { choice.Chosen = chosen }(choice.Chosen)
	for _, choice.Chosen = range choice.Usable() {
		t.Run(choice.Name(), test)
	}
}

// EachKernelAndModule is [EachKernel], and also runs the path that FIPS 140 mode takes.
func EachKernelAndModule[T any](t *testing.T, choice *cpu.Choice[T], test func(*testing.T)) {
	EachKernel(t, choice, func(t *testing.T) {
		test(t)
		if choice.Name() == cpu.Stdlib && !cpu.ValidatedModule {
			cpu.ValidatedModule = true
			defer func() { cpu.ValidatedModule = false }()
			t.Run("module", test)
		}
	})
}
