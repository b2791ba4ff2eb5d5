//go:build !purego

package eksblowfish

import "github.com/hotpath/hotpath/internal/crypto/cpu"

// The kernel uses no extension. It needs NEON only so that it is off wherever all assembly is.
var assemblyKernels = []cpu.Kernel[*Kernel]{
	{Name: "scalar-x4", Needs: cpu.NEON, Impl: newKernel(expandScalarx1, expandScalarx2, expandScalarx3, expandScalarx4)},
}

//go:noescape
func expandScalarx1(states *[1]boxes)

//go:noescape
func expandScalarx2(states *[2]boxes)

//go:noescape
func expandScalarx3(states *[3]boxes)

//go:noescape
func expandScalarx4(states *[4]boxes)
