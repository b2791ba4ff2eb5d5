//go:build !amd64 || purego

package pbkdf2sha

import (
	"github.com/hotpath/hotpath/internal/crypto/cpu"
	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

var kernelSHA1, kernelSHA256, kernelSHA512 = kernelGeneric[uint32], kernelGeneric[uint32], kernelGeneric[uint64]

func kernelGeneric[W Word](v *Variant[W], _ cpu.Kernel) lanes.Kernel[Chain[W]] {
	return lanes.Kernel[Chain[W]]{Width: 1, Slice: 128, Advance: v.iterateGeneric}
}
