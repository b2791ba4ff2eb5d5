package cpu

import (
	"os"
	"runtime"
	"slices"
)

// An AESKernel is a way to run AES-CBC.
type AESKernel uint8

// The zero AESKernel is none of these, so that a key that was never set up
// cannot run.
const (
	// AESStdlib is crypto/cipher's CBC.
	AESStdlib AESKernel = iota + 1
	// AESGeneric chains crypto/aes's blocks in Go. Unlike AESStdlib, it does
	// not copy the key into each stream.
	AESGeneric
	// AESNI works on one block a register.
	AESNI
	// VAES works on two blocks a register.
	VAES
)

// AESKernels lists the kernels that this process can run, best last.
var AESKernels = usableAES(detect(), os.Getenv("GODEBUG"), ValidatedModule || stdlibHasCBCAssembly)

// AES is the kernel that new keys get. The environment variable HOTPATH_AES
// forces another by name, if this CPU can run it.
var AES = chooseAES(AESKernels, os.Getenv("HOTPATH_AES"))

const stdlibHasCBCAssembly = runtime.GOARCH == "s390x" || runtime.GOARCH == "ppc64" || runtime.GOARCH == "ppc64le"

func (k AESKernel) String() string {
	return [...]string{"none", "stdlib", "generic", "aes-ni", "vaes"}[k]
}

func usableAES(f features, godebug string, onlyStdlib bool) []AESKernel {
	switch {
	case onlyStdlib:
		return []AESKernel{AESStdlib}
	case !f.aesNI || switchedOff(godebug, "aes"):
		return []AESKernel{AESStdlib, AESGeneric}
	case !f.avx || switchedOff(godebug, "avx"):
		// An x86 core cannot forward AESGeneric's two word stores to one load,
		// which costs a tenth when the rounds are in hardware.
		return []AESKernel{AESStdlib}
	case !f.vaes || switchedOff(godebug, "vaes", "avx2"):
		return []AESKernel{AESStdlib, AESGeneric, AESNI}
	}
	return []AESKernel{AESStdlib, AESGeneric, AESNI, VAES}
}

func chooseAES(usable []AESKernel, forced string) AESKernel {
	if i := slices.IndexFunc(usable, func(k AESKernel) bool { return k.String() == forced }); i >= 0 {
		return usable[i]
	}
	return slices.Max(usable)
}
