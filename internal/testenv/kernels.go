package testenv

import (
	"slices"
	"testing"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

// EachAESKernel runs a subtest on each kernel that this process can run. It
// switches the kernel for the whole process, so no test may run in parallel.
func EachAESKernel(t *testing.T, test func(*testing.T)) {
	defer func(chosen cpu.AESKernel) { cpu.AES = chosen }(cpu.AES)
	for _, cpu.AES = range cpu.AESKernels {
		t.Run(cpu.AES.String(), test)
	}
}

// EachDigestKernel does the same for the one-shot SHA-256 kernels, the standard
// library, and the path that FIPS 140 mode takes.
func EachDigestKernel(t *testing.T, test func(*testing.T)) {
	oneShot, block, module := cpu.OneShotSHA256, cpu.BlockSHA256, cpu.ValidatedModule
	defer func() { cpu.OneShotSHA256, cpu.BlockSHA256, cpu.ValidatedModule = oneShot, block, module }()
	if cpu.OneShotSHA256 {
		t.Run("sha-ni", test)
	}
	cpu.OneShotSHA256 = false
	if cpu.BlockSHA256 = slices.Contains(cpu.PBKDF2SHA256.Usable, cpu.AVX512x16); cpu.BlockSHA256 {
		t.Run("avx512", test)
	}
	if cpu.BlockSHA256 = false; !cpu.ValidatedModule {
		t.Run("stdlib", test)
	}
	cpu.ValidatedModule = true
	t.Run("module", test)
}
