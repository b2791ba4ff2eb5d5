//go:build !purego

package cpu

import "github.com/klauspost/cpuid/v2"

func detectOneShot() bool { return cpuid.CPU.Supports(cpuid.SHA, cpuid.AVX) }
