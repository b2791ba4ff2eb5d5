//go:build !purego

package blamka

import "github.com/hotpath/hotpath/internal/crypto/cpu"

var assemblyKernels = []cpu.Kernel[*Kernel]{
	{Name: "avx512-x2", Needs: cpu.LevelAVX512, Impl: newKernel(compressAVX512, 2, 256)},
	{Name: "avx2-x2", Needs: cpu.LevelAVX2, Impl: newKernel(compressAVX2, 2, 256)},
}

//go:noescape
func compressAVX2(step *step)

//go:noescape
func compressAVX512(step *step)
