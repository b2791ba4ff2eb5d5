//go:build !purego

package eksblowfish

import "github.com/hotpath/hotpath/internal/crypto/cpu"

var assemblyKernels = []cpu.Kernel[*Kernel]{
	{Name: "bextr-x4", Needs: cpu.BMI1, Suits: cpu.OnZen, Impl: newKernel(expandBEXTRx1, expandBEXTRx2, expandBEXTRx3, expandBEXTRx4)},
	{Name: "bmi2-x4", Needs: cpu.BMI2, Impl: newKernel(expandBMI2x1, expandBMI2x2, expandBMI2x3, expandBMI2x4)},
}

//go:noescape
func expandBMI2x1(states *[1]boxes)

//go:noescape
func expandBMI2x2(states *[2]boxes)

//go:noescape
func expandBMI2x3(states *[3]boxes)

//go:noescape
func expandBMI2x4(states *[4]boxes)

//go:noescape
func expandBEXTRx1(states *[1]boxes)

//go:noescape
func expandBEXTRx2(states *[2]boxes)

//go:noescape
func expandBEXTRx3(states *[3]boxes)

//go:noescape
func expandBEXTRx4(states *[4]boxes)
