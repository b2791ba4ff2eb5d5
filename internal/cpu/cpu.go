// Package cpu decides, once at start-up, which kernels this process runs.
package cpu

import (
	"crypto/fips140"
	"fmt"
	"os"
	"slices"
	"strings"
)

// A SHA256Kernel is the number of SHA-NI chains to interleave on one core, or
// [Stdlib].
type SHA256Kernel int

const (
	// Stdlib leaves the work to the standard library.
	Stdlib SHA256Kernel = 0
	// WidestSHA256 is the widest kernel that is generated.
	WidestSHA256 SHA256Kernel = 4
)

// SHA256 is the kernel for PBKDF2 over SHA-256 and SHA-224. The environment
// variable HOTPATH_SHA256 forces another by name, if this CPU can run it.
var SHA256 = chooseSHA256(detect(), os.Getenv("GODEBUG"), os.Getenv("HOTPATH_SHA256"), fips140.Enabled())

func (k SHA256Kernel) String() string {
	if k == Stdlib {
		return "stdlib"
	}
	return fmt.Sprintf("sha-ni-x%d", int(k))
}

type features struct {
	shaNI bool // with every other extension its kernels use
	zen   bool
}

func chooseSHA256(f features, godebug, forced string, fips bool) SHA256Kernel {
	if !f.shaNI || fips || switchedOff(godebug, "sha", "avx") {
		return Stdlib
	}
	for k := Stdlib; k <= WidestSHA256; k++ {
		if k.String() == forced {
			return k
		}
	}
	if f.zen {
		return WidestSHA256
	}
	// Two lanes need no spills, so they cost nothing on a core whose SHA unit
	// one chain already fills.
	return 2
}

// switchedOff reports whether GODEBUG hides one of the extensions, as it does
// from the standard library. The last setting of each wins.
func switchedOff(godebug string, extensions ...string) bool {
	return slices.ContainsFunc(extensions, func(extension string) bool {
		off := false
		for setting := range strings.SplitSeq(godebug, ",") {
			if name, value, _ := strings.Cut(setting, "="); name == "cpu.all" || name == "cpu."+extension {
				off = value == "off"
			}
		}
		return off
	})
}
