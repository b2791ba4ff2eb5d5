package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/emit"
)

// Offsets of the fields of aes.lane.
const (
	laneEnc = 8 * iota
	laneIV
	laneDst
	laneSrc
	laneStart
	laneRounds
	laneBytes = 64
)

// The key table has a row for each slot and a column for each lane, so that the
// round keys of one register's lanes are one memory operand. One more row holds
// each lane's number of rounds in every byte.
const (
	rowBytes  = 16 * blockSize
	roundsRow = lastSlot + 1
)

// generateLoadKeys fills the column of each lane in a mask that is not empty.
// With VAES it fills the other column of the same register too.
func generateLoadKeys(w width) {
	TEXT("loadKeys"+w.name, NOSPLIT, "func(table *byte, lanes *[16][64]byte, mask uint)")
	table, lanes, mask := emit.Pointer("table"), emit.Pointer("lanes"), Load(Param("mask"), GP64())
	column, rest, enc := GP64(), GP64(), Mem{Base: GP64()}
	lane := lanes.Idx(column, laneBytes/blockSize)
	cell := func(row int) Mem { return table.Idx(column, 1).Offset(row * rowBytes) }
	VPXOR(X3, X3, X3)
	if w == vaes {
		MOVQ(mask, rest)
		SHRQ(U8(1), rest)
		ORQ(rest, mask)
		ANDQ(immediate(0x5555), mask)
	}

	Label("column")
	BSFQ(mask, column)
	SHLQ(U8(4), column)
	MOVQ(lane.Offset(laneEnc), enc.Base)
	if w == vaes {
		Comment("Lanes fill from the lowest, so only the second can have had no key yet.")
		second := Mem{Base: GP64()}
		MOVQ(lane.Offset(laneBytes+laneEnc), second.Base)
		TESTQ(second.Base, second.Base)
		CMOVQEQ(enc.Base, second.Base)
		for i := 0; i < lastSlot; i += 2 {
			VMOVDQU(slot(enc, i), Y0)
			VMOVDQU(slot(second, i), Y1)
			transpose(Y0, Y1, Y2)
			VMOVDQU(Y2, cell(i))
			VMOVDQU(Y1, cell(i+1))
		}
		VMOVDQU(slot(enc, lastSlot), X0)
		VINSERTI128(U8(1), slot(second, lastSlot), Y0, Y0)
	} else {
		for i := range lastSlot {
			VMOVDQU(slot(enc, i), X0)
			VMOVDQU(X0, cell(i))
		}
		VMOVDQU(slot(enc, lastSlot), X0)
	}
	r := w.registers()
	VMOVDQU(r[0], cell(lastSlot))

	VMOVQ(lane.Offset(laneRounds), X0)
	if w == vaes {
		VMOVQ(lane.Offset(laneBytes+laneRounds), X1)
		VINSERTI128(U8(1), X1, Y0, Y0)
	}
	VPSHUFB(r[3], r[0], r[0])
	VMOVDQU(r[0], cell(roundsRow))

	LEAQ(Mem{Base: mask, Disp: -1}, rest)
	ANDQ(rest, mask)
	JNZ(LabelRef("column"))
	w.leave(3)
}

// transpose puts the low halves of a and b in lows, and their high halves in b.
func transpose(a, b, lows VecPhysical) {
	VINSERTI128(U8(1), b.AsX(), a, lows)
	VPERM2I128(U8(0x31), b, a, b)
}

// generatePrefetch covers a key's encryption schedule and the start of each buffer.
func generatePrefetch() {
	TEXT("prefetch", NOSPLIT, "func(later, key, dst, src *byte)")
	PREFETCHT0(emit.Pointer("later"))
	key, dst, src := emit.Pointer("key"), emit.Pointer("dst"), emit.Pointer("src")
	for i := range 4 {
		PREFETCHT0(key.Offset(64 * i))
	}
	for i := range 3 {
		PREFETCHT0(src.Offset(64 * i))
		PREFETCHT0(dst.Offset(64 * i))
	}
	RET()
}
