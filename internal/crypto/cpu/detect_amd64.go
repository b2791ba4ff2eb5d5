//go:build !purego && !boringcrypto

package cpu

import (
	"runtime"

	"github.com/klauspost/cpuid/v2"
)

func detect() features {
	return features{
		shaNI: cpuid.CPU.Supports(cpuid.SHA, cpuid.AVX),
		sse2:  true,
		avx2:  cpuid.CPU.Supports(cpuid.AVX, cpuid.AVX2, cpuid.BMI1, cpuid.BMI2),
		// Before version 12.2, macOS could corrupt the mask registers on a signal.
		avx512: cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512VL, cpuid.AVX512BW) && runtime.GOOS != "darwin",
		aesNI:  cpuid.CPU.Supports(cpuid.AESNI),
		avx:    cpuid.CPU.Supports(cpuid.AVX),
		vaes:   cpuid.CPU.Supports(cpuid.VAES, cpuid.AVX2),
		zen:    cpuid.CPU.VendorID == cpuid.AMD || cpuid.CPU.VendorID == cpuid.Hygon,
	}
}
