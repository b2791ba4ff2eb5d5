package emit

import (
	"math"
	"math/big"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// Words defines a read-only table.
func Words(name string, words ...uint32) operand.Mem {
	symbol := build.GLOBL(name, attr.RODATA|attr.NOPTR)
	for i, word := range words {
		build.DATA(4*i, operand.U32(word))
	}
	return symbol
}

// SHA256Rounds returns the first 32 fractional bits of the cube roots of the
// first 64 primes (FIPS 180-4, 4.2.2). A float64 has 18 bits to spare.
func SHA256Rounds() (k []uint32) {
	for n := int64(2); len(k) < 64; n++ {
		if big.NewInt(n).ProbablyPrime(0) {
			_, fraction := math.Modf(math.Cbrt(float64(n)))
			k = append(k, uint32(math.Ldexp(fraction, 32)))
		}
	}
	return k
}
