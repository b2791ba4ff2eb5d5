//go:build !purego

package shortsha

import "github.com/hotpath/hotpath/internal/crypto/cpu"

var assemblyKernels = []cpu.Kernel[Method]{{Name: "armv8", Needs: cpu.NEON | cpu.SHA2, Impl: shaUnit}}

// initial is from FIPS 180-4, 5.3.3.
var initial = state{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}

func compress(_ Method, s *state, block *[64]byte) { blockSHA2(s, block) }

// hashMessageSHA2 takes count string or slice headers at parts, stride bytes apart.
//
//go:noescape
func hashMessageSHA2(sum *[32]byte, start, outer *state, parts *byte, count, stride int) (ok bool)

//go:noescape
func blockSHA2(s *state, block *[64]byte)
