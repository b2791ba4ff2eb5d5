//go:build !purego

package pbkdf2sha

import (
	"crypto/sha256"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

// Two chains fill a core's one SHA unit, so there are no wider kernels.
var (
	sha1Kernels = oneOrTwoLanes(cpu.SHA1, 768, func(*Variant[uint32]) []iterator[uint32] {
		return []iterator[uint32]{iterate1SHA1x1, iterate1SHA1x2}
	})
	sha256Kernels = oneOrTwoLanes(cpu.SHA2, 768, func(v *Variant[uint32]) []iterator[uint32] {
		if v.size == sha256.Size224 {
			return []iterator[uint32]{iterate224SHA2x1, iterate224SHA2x2}
		}
		return []iterator[uint32]{iterate256SHA2x1, iterate256SHA2x2}
	})
	sha512Kernels = oneOrTwoLanes(cpu.SHA512, 256, func(v *Variant[uint64]) []iterator[uint64] {
		return []iterator[uint64]{
			func(chains **Chain[uint64], n int) { iterate512SHA512x1(chains, v.constants, n) },
			func(chains **Chain[uint64], n int) { iterate512SHA512x2(chains, v.constants, n) },
		}
	})
)

type iterator[W Word] = func(chains **Chain[W], n int)

// oneOrTwoLanes makes the rows of a family from its functions for one chain and for two.
func oneOrTwoLanes[W Word](extension cpu.Features, slice int, functions func(*Variant[W]) []iterator[W]) []cpu.Kernel[Constructor[W]] {
	row := func(name string, width int) cpu.Kernel[Constructor[W]] {
		return cpu.Kernel[Constructor[W]]{Name: name, Needs: cpu.NEON | extension, Impl: func(v *Variant[W]) kernel[W] {
			return tiered(slice, inGroups(width, functions(v)...))
		}}
	}
	return []cpu.Kernel[Constructor[W]]{row("armv8-x2", 2), row("armv8-x1", 1)}
}

func iterate1SHA1x1(chains **Chain[uint32], n int)
func iterate1SHA1x2(chains **Chain[uint32], n int)
func iterate224SHA2x1(chains **Chain[uint32], n int)
func iterate224SHA2x2(chains **Chain[uint32], n int)
func iterate256SHA2x1(chains **Chain[uint32], n int)
func iterate256SHA2x2(chains **Chain[uint32], n int)
func iterate512SHA512x1(chains **Chain[uint64], c *constants[uint64], n int)
func iterate512SHA512x2(chains **Chain[uint64], c *constants[uint64], n int)
