//go:build !amd64 || purego

package romix

import "github.com/hotpath/hotpath/internal/crypto/cpu"

func assembly(cpu.Kernel) (width int, advance func([]**Mix, int)) { return 1, advanceGeneric }

//go:noinline
func wipe(blocks []Block, _ bool) { clear(blocks) }
