package aescbc

import (
	"runtime"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

// An ID names a kernel in the switches that call it. The zero ID is no kernel,
// so that a key that was never set cannot run.
type ID uint8

const (
	// stdlib is crypto/cipher's CBC.
	stdlib ID = iota + 1
	// generic chains crypto/aes's blocks in Go. Unlike stdlib, it does not copy
	// the key into each stream.
	generic
	// firstInAssembly is where each architecture starts its own IDs.
	firstInAssembly
)

// InAssembly reports whether the kernel is in assembly, and so has [Lanes].
func (id ID) InAssembly() bool { return id >= firstInAssembly }

// Kernels are AES-CBC's. A key keeps the one that was chosen when it was set.
var Kernels = cpu.Choose("HOTPATH_AES", kernelTable())

func kernelTable() []cpu.Kernel[ID] {
	const stdlibHasCBCAssembly = runtime.GOARCH == "s390x" || runtime.GOARCH == "ppc64" || runtime.GOARCH == "ppc64le"
	library := cpu.Kernel[ID]{Name: cpu.Stdlib, Impl: stdlib}
	if cpu.ValidatedModule || stdlibHasCBCAssembly {
		return []cpu.Kernel[ID]{library}
	}
	return append(assemblyKernels, cpu.Kernel[ID]{Name: "generic", Suits: genericSuits, Impl: generic}, library)
}
