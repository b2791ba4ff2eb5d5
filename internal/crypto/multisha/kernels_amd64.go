//go:build !purego

package multisha

import "github.com/hotpath/hotpath/internal/crypto/cpu"

// endGain is what a batch saves on a message's padding and outer hash, less what it
// costs to give it a lane, in bytes hashed alone. It was measured with SHA-NI, where it is least,
// because the core also overlaps the short messages of a loop.
const endGain = -32

// A vector function costs the same however many of its lanes are in use. Each
// least is the number of lanes from which it beats the code that follows it.
var (
	shaNI = Kernel{{2, 2, blocks256SHANIx2}, {1, 1, blocks256SHANIx1}}

	sha256Kernels = []cpu.Kernel[Kernel]{
		{Name: "sha-ni-avx512-x16", Needs: cpu.SHANI | cpu.LevelAVX512, Suits: cpu.OnZen5, Impl: append(Kernel{{10, 16, blocks256AVX512x16}}, shaNI...)},
		{Name: "sha-ni-avx512-x16", Needs: cpu.SHANI | cpu.LevelAVX512, Impl: append(Kernel{{14, 16, blocks256AVX512x16}}, shaNI...)},
		{Name: "sha-ni-x2", Needs: cpu.SHANI, Impl: shaNI},
		{Name: "avx512-x16", Needs: cpu.LevelAVX512, Impl: Kernel{{4, 16, blocks256AVX512x16}}},
		{Name: "avx2-x8", Needs: cpu.LevelAVX2, Impl: Kernel{{4, 8, blocks256AVX2x8}}},
	}
	sha512Kernels = []cpu.Kernel[Kernel]{
		{Name: "avx512-x8", Needs: cpu.LevelAVX512, Impl: Kernel{{3, 8, blocks512AVX512x8}}},
		{Name: "avx2-x4", Needs: cpu.LevelAVX2, Impl: Kernel{{3, 4, blocks512AVX2x4}}},
	}
)

func blocks256SHANIx1(lanes *lane, n int)
func blocks256SHANIx2(lanes *lane, n int)
func blocks256AVX2x8(lanes *lane, n int)
func blocks256AVX512x16(lanes *lane, n int)
func blocks512AVX2x4(lanes *lane, n int)
func blocks512AVX512x8(lanes *lane, n int)
