//go:build !(amd64 || arm64) || purego

package pbkdf2sha

import "github.com/hotpath/hotpath/internal/crypto/cpu"

var (
	sha1Kernels, sha256Kernels []cpu.Kernel[Constructor[uint32]]
	sha512Kernels              []cpu.Kernel[Constructor[uint64]]
)
