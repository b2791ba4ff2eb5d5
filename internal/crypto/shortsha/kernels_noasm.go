//go:build !(amd64 || arm64) || purego

package shortsha

import "github.com/hotpath/hotpath/internal/crypto/cpu"

// This is all that an architecture with assembly must define.

var (
	assemblyKernels []cpu.Kernel[Method]
	initial         state
)

func compress(Method, *state, *[64]byte)                               { panic(noKernel) }
func hashMessageSHA2(_ *[32]byte, _, _ *state, _ *byte, _, _ int) bool { panic(noKernel) }
