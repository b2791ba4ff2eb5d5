package message

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

type constants struct {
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
	nothing, same, swapped := bytes.Repeat([]byte{0x80}, 16), make([]byte, 16), make([]byte, 16)
	for i := range byte(16) {
		same[i], swapped[i] = i, i^3
	}
	return constants{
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
