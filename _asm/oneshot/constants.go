package main

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

type constants struct {
	rounds operand.Mem
	// byteSwap reverses each word's bytes.
	byteSwap operand.Mem
	// shift is a window of shuffle masks. Loaded n bytes on, it moves a vector's
	// bytes down by n, and loaded n bytes back, up by n.
	shift operand.Mem
	// marker, loaded n bytes back, has the padding's first byte at index n.
	marker operand.Mem
	// outerPadding follows a digest in HMAC's outer hash, as message words.
	outerPadding operand.Mem
}

func newConstants() constants {
	// The first 32 fractional bits of the cube roots of the first 64 primes
	// (FIPS 180-4, 4.2.2). A float64 has 18 bits to spare.
	var rounds []uint32
	for n := int64(2); len(rounds) < 64; n++ {
		if big.NewInt(n).ProbablyPrime(0) {
			_, fraction := math.Modf(math.Cbrt(float64(n)))
			rounds = append(rounds, uint32(math.Ldexp(fraction, 32)))
		}
	}
	nothing, same, swapped := bytes.Repeat([]byte{0x80}, 16), make([]byte, 16), make([]byte, 16)
	for i := range byte(16) {
		same[i], swapped[i] = i, i^3
	}
	return constants{
		rounds:       table("rounds", rounds),
		byteSwap:     table("byteSwap", swapped),
		shift:        table("shift", slices.Concat(nothing, same, nothing)).Offset(16),
		marker:       table("marker", [32]byte{16: 0x80}).Offset(16),
		outerPadding: table("outerPadding", [8]uint32{0: 0x80000000, 7: 8 * (blockSize + 32)}),
	}
}

func table(name string, values any) operand.Mem {
	data, err := binary.Append(nil, binary.LittleEndian, values)
	if err != nil {
		panic(err)
	}
	symbol := build.GLOBL(name, attr.RODATA|attr.NOPTR)
	for at := 0; at < len(data); at += 8 {
		build.DATA(at, operand.U64(binary.LittleEndian.Uint64(data[at:])))
	}
	return symbol
}
