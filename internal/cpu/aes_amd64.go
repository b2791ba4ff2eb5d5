//go:build !purego

package cpu

import "github.com/klauspost/cpuid/v2"

func detectAES() aesFeatures {
	return aesFeatures{
		aesNI: cpuid.CPU.Supports(cpuid.AESNI),
		avx:   cpuid.CPU.Supports(cpuid.AVX),
		vaes:  cpuid.CPU.Supports(cpuid.VAES, cpuid.AVX2),
	}
}
