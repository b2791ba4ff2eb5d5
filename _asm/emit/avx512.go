package emit

import (
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Truth tables for VPTERNLOG, whose destination is a and whose first source is c.
const (
	Choose   = operand.U8(0xca) // b where a is set, and c elsewhere
	Majority = operand.U8(0xe8)
	Parity   = operand.U8(0x96)
	OrBoth   = operand.U8(0xf8) // a OR (b AND c)
)

// The 32 registers that AVX-512 has of each size.
var (
	XMM = registers(reg.S128)
	YMM = registers(reg.S256)
	ZMM = registers(reg.S512)
)

func registers(size reg.Spec) (all []operand.Op) {
	for i := range reg.Index(32) {
		all = append(all, reg.Vector.Lookup(i, size))
	}
	return all
}

// Size is the size of a register in bytes.
func Size(r operand.Op) int { return int(r.(reg.Register).Size()) }

// Row is element i of an array of values that are the size of the register like.
func Row(array operand.Mem, i int, like operand.Op) operand.Mem { return array.Offset(i * Size(like)) }

func needsAVX512(operands ...operand.Op) bool {
	return slices.ContainsFunc(operands, func(op operand.Op) bool {
		r, ok := op.(reg.Physical)
		return ok && (r.Size() == 64 || r.PhysicalIndex() >= 16)
	})
}

// Move copies a vector, without AVX-512 where its registers allow.
func Move(from, to operand.Op) {
	if needsAVX512(from, to) {
		build.VMOVDQU32(from, to)
	} else {
		build.VMOVDQU(from, to)
	}
}

// Xor is VPXOR, likewise.
func Xor(x, y, to operand.Op) {
	if needsAVX512(x, y, to) {
		build.VPXORD(x, y, to)
	} else {
		build.VPXOR(x, y, to)
	}
}

// WipeAllAndReturn is [WipeAndReturn] with the registers that AVX-512 adds.
func WipeAllAndReturn(frame Rows, n int) {
	for _, x := range XMM[16:] {
		Xor(x, x, x)
	}
	WipeAndReturn(frame, n)
}

// LowHalf is the XMM register within a wider one.
func LowHalf(r operand.Op) operand.Op { return XMM[r.(reg.Physical).PhysicalIndex()] }
