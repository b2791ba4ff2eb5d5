//go:build !amd64 || purego

package blamka

import "github.com/hotpath/hotpath/internal/crypto/cpu"

var assemblyKernels []cpu.Kernel[*Kernel]
