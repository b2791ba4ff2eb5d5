package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/emit"
)

// generateSSE2 emits the kernel for one lane. It waits on the latency of each
// step, so AVX would gain it nothing.
func generateSSE2() {
	TEXT("blockMixSSE2x1", NOSPLIT, "func(lanes *[3]uintptr, r int)")
	state, before, x, y := [4]Op{X0, X1, X2, X3}, [4]Op{X4, X5, X6, X7}, X8, X9
	l := newLoop(1)
	load := func(rows [4]Op, offset Register) {
		in, mask := l.block(0, inField, offset), l.block(0, maskField, offset)
		for i, row := range rows {
			MOVOU(in.Offset(16*i), row)
			MOVOU(mask.Offset(16*i), x)
			PXOR(x, row)
		}
	}
	l.run(func() { load(state, l.last) }, func() {
		load(before, l.in)
		for i, row := range state {
			PXOR(before[i], row)
			MOVO(row, before[i])
		}
		eightRounds(state, func(dst, newer, older Op, rotation U8) {
			MOVO(older, x)
			PADDL(newer, x)
			MOVO(x, y)
			PSLLL(rotation, x)
			PSRLL(32-rotation, y)
			PXOR(x, dst)
			PXOR(y, dst)
		}, func(order U8, row Op) { PSHUFD(order, row, row) })
		out := l.block(0, outField, l.out)
		for i, row := range state {
			PADDL(before[i], row)
			MOVOU(row, out.Offset(16*i))
		}
	})
	Comment("Wipe the registers.")
	for _, r := range append(append(state[:], before[:]...), x, y) {
		PXOR(r, r)
	}
	RET()
}

// generateWipe emits stores that bypass the cache, which saves reading in every
// line of a table only to clear it.
func generateWipe() {
	TEXT("wipeSSE2", NOSPLIT, "func(blocks *[16]uint32, n int)")
	block, n := emit.Pointer("blocks"), Load(Param("n"), GP64())
	PXOR(X0, X0)
	Label("block")
	for i := range blockSize / 16 {
		MOVNTO(X0, block.Offset(16*i))
	}
	ADDQ(U8(blockSize), block.Base)
	DECQ(n)
	JNZ(LabelRef("block"))
	SFENCE()
	RET()
}
