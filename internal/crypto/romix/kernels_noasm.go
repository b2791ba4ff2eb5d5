//go:build !(amd64 || arm64) || purego

package romix

import "github.com/hotpath/hotpath/internal/crypto/cpu"

var assemblyKernels []cpu.Kernel[Constructor]

//go:noinline
func wipe(blocks []Block, _ bool) { clear(blocks) }
