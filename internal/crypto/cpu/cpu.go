// Package cpu decides, once at start-up, which kernels this process runs.
package cpu

import (
	"slices"
	"strings"
)

type features struct {
	shaNI      bool // with every other extension its kernels use
	sse2       bool
	avx2       bool // with BMI1 and BMI2
	avx512     bool // F, VL and BW
	aesNI, avx bool
	vaes       bool // with AVX2
	zen        bool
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
