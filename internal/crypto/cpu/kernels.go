package cpu

import (
	"crypto/fips140"
	"os"
	"slices"
)

// A Kernel is a way to run one algorithm, by the name that users see.
type Kernel string

// The number in a name is the most hashes that share a core.
const (
	NoKernel       Kernel = "stdlib" // PBKDF2 is left to the standard library
	PureGo         Kernel = "go"     // scrypt, which the standard library lacks
	SSE2x1         Kernel = "sse2-x1"
	AVX2x4         Kernel = "avx2-x4"
	AVX2x6         Kernel = "avx2-x6"
	AVX2x8         Kernel = "avx2-x8"
	AVX512x8       Kernel = "avx512-x8"
	AVX512x16      Kernel = "avx512-x16"
	SHANIx2        Kernel = "sha-ni-x2"
	SHANIAndAVX2   Kernel = "sha-ni-avx2-x8"    // SHA-NI for a few hashes, AVX2 for more
	SHANIAndAVX512 Kernel = "sha-ni-avx512-x16" // likewise
)

// Zen is set on the cores of AMD and Hygon.
var Zen = detect().zen

// A Choice is the kernels of one algorithm that this process can run, with the
// portable one first, and the one that it does run.
type Choice struct {
	Usable []Kernel
	Chosen Kernel
}

// The kernels of each algorithm. The environment variables HOTPATH_SHA1,
// HOTPATH_SHA256, HOTPATH_SHA512 and HOTPATH_SCRYPT each force one by name, if
// this CPU can run it.
var PBKDF2SHA1, PBKDF2SHA256, PBKDF2SHA512, Scrypt = chooseKernels(detect(), fips140.Enabled(), os.Getenv) //nolint:revive // One pass chooses them all.

func chooseKernels(f features, fips bool, getenv func(string) string) (sha1, sha256, sha512, scrypt Choice) {
	godebug := getenv("GODEBUG")
	interleaved := usableSHA256(f, godebug, fips)
	shaNI := len(interleaved) > 1
	avx2 := f.avx2 && !fips && !switchedOff(godebug, "avx", "avx2", "bmi1", "bmi2")
	avx512 := avx2 && f.avx512 && !switchedOff(godebug, "avx512f", "avx512vl", "avx512bw")

	sha1.offer(NoKernel, true)
	sha1.offer(AVX2x8, avx2)
	sha1.offer(AVX512x16, avx512)
	sha1.offer(SHANIx2, shaNI)
	sha1.offer(SHANIAndAVX2, shaNI && avx2)
	sha1.offer(SHANIAndAVX512, shaNI && avx512)
	sha1.force(getenv("HOTPATH_SHA1"))

	sha256.offer(NoKernel, true)
	sha256.offer(AVX2x8, avx2)
	sha256.offer(AVX512x16, avx512)
	for _, k := range interleaved[1:] {
		sha256.offer(k.Kernel(), true)
	}
	sha256.offer(SHANIAndAVX512, shaNI && avx512)
	if shaNI && (f.zen || !avx512) {
		sha256.Chosen = chooseSHA256(interleaved, f.zen, "").Kernel()
	}
	sha256.force(getenv("HOTPATH_SHA256"))

	sha512.offer(NoKernel, true)
	sha512.offer(AVX2x4, avx2)
	sha512.offer(AVX512x8, avx512)
	sha512.force(getenv("HOTPATH_SHA512"))

	scrypt.offer(PureGo, true)
	scrypt.offer(SSE2x1, f.sse2 && !fips)
	scrypt.offer(AVX2x6, avx2)
	scrypt.offer(AVX512x8, avx512)
	scrypt.force(getenv("HOTPATH_SCRYPT"))
	return sha1, sha256, sha512, scrypt
}

// offer adds a kernel that is better than those before it.
func (c *Choice) offer(k Kernel, usable bool) {
	if usable {
		c.Usable, c.Chosen = append(c.Usable, k), k
	}
}

func (c *Choice) force(name string) {
	if slices.Contains(c.Usable, Kernel(name)) {
		c.Chosen = Kernel(name)
	}
}
