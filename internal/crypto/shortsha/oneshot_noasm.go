//go:build !amd64 || purego

package shortsha

// cpu.OneShotSHA256 and cpu.BlockSHA256 are never set here.

const noAssembly = "oneshot: built without assembly"

func hashSHANI(_ *[32]byte, _, _ *state, _ *byte, _, _ int) bool { panic(noAssembly) }
func blockSHANI(*state, *[64]byte)                               { panic(noAssembly) }
func blockAVX512(*state, *[64]byte)                              { panic(noAssembly) }

// SumByBlocks always declines.
func SumByBlocks[T Text](*[32]byte, []T) bool { return false }

// MACByBlocks always declines.
func MACByBlocks[T Text](*[32]byte, *Key, []T) bool { return false }
