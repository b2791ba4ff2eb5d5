//go:build !purego

package multisha

import "github.com/hotpath/hotpath/internal/crypto/cpu"

// endGain is what a batch saves on a message's padding and outer hash, less what it
// costs to give it a lane, in bytes hashed alone. In the model, messages under 600 bytes lose.
const endGain = -608

// Two lanes fill a core's one SHA unit.
var (
	sha256Kernels = []cpu.Kernel[Kernel]{
		{Name: "armv8-x2", Needs: cpu.NEON | cpu.SHA2, Impl: Kernel{{2, 2, blocks256SHA2x2}, {1, 1, blocks256SHA2x1}}},
	}
	sha512Kernels []cpu.Kernel[Kernel]
)

func blocks256SHA2x1(lanes *lane, n int)
func blocks256SHA2x2(lanes *lane, n int)
