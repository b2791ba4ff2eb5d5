package cpu

import (
	"crypto/fips140"
	"fmt"
	"os"
	"slices"
)

// A SHA256Kernel is the number of SHA-NI chains to interleave on one core, or
// [Stdlib].
type SHA256Kernel int

const (
	// Stdlib leaves the work to the standard library.
	Stdlib SHA256Kernel = 0
	// Interleaved is the most chains that run on SHA-NI alone.
	Interleaved SHA256Kernel = 4
	// Wide adds AVX-512 for the message schedule when it has exactly this many
	// chains, and is otherwise Interleaved.
	Wide SHA256Kernel = 16
)

// SHA256Kernels lists the kernels that this process can run, narrowest first.
var SHA256Kernels = usableSHA256(detect(), os.Getenv("GODEBUG"), fips140.Enabled())

// SHA256 is the SHA-NI kernel for SHA-256 and SHA-224. The environment
// variable HOTPATH_SHA256 forces another by name, if this CPU can run it.
var SHA256 = chooseSHA256(SHA256Kernels, Zen, os.Getenv("HOTPATH_SHA256"))

// OneShotSHA256 is set when short messages go to the one-shot SHA-NI kernel.
// Whatever turns SHA-NI off for PBKDF2, FIPS 140 mode included, does so here.
var OneShotSHA256 = SHA256 != Stdlib

// BlockSHA256 is set when, for want of SHA-NI, messages go to the AVX-512 kernel.
var BlockSHA256 = !OneShotSHA256 && PBKDF2SHA256.Chosen == AVX512x16

func (k SHA256Kernel) String() string {
	if k == Stdlib {
		return "stdlib"
	}
	return fmt.Sprintf("sha-ni-x%d", int(k))
}

// Kernel returns k's name.
func (k SHA256Kernel) Kernel() Kernel { return Kernel(k.String()) }

func usableSHA256(f features, godebug string, fips bool) []SHA256Kernel {
	switch {
	case !f.shaNI || fips || switchedOff(godebug, "sha", "avx"):
		return []SHA256Kernel{Stdlib}
	case !f.avx512 || switchedOff(godebug, "avx512f"):
		return []SHA256Kernel{Stdlib, 1, 2, 3, Interleaved}
	}
	return []SHA256Kernel{Stdlib, 1, 2, 3, Interleaved, Wide}
}

func chooseSHA256(usable []SHA256Kernel, zen bool, forced string) SHA256Kernel {
	for _, k := range usable {
		if k.String() == forced {
			return k
		}
	}
	widest := slices.Max(usable)
	if zen {
		return widest
	}
	// Two lanes need no spills, so they cost nothing on a core whose SHA unit
	// one chain already fills. Intel cores also charge for mixing SHA-NI's
	// legacy encoding with AVX-512.
	return min(widest, 2)
}
