//go:build !(amd64 || arm64) || purego

package multisha

import "github.com/hotpath/hotpath/internal/crypto/cpu"

const endGain = 0

var sha256Kernels, sha512Kernels []cpu.Kernel[Kernel]
