package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/emit"
)

// No step leaves a value in these, so the pairs share them.
var scratch = [2]VecPhysical{Y12, Y13}

// A pair is two lanes, one in each half of four YMM registers.
type pair struct {
	*loop
	lane   int // the first
	state  [4]Op
	before emit.Rows // the state before the rounds
}

func generateAVX2(lanes int) {
	TEXT(fmt.Sprintf("blockMixAVX2x%d", lanes), 0, fmt.Sprintf("func(lanes *[%d][3]uintptr, r int)", lanes))
	frame, l := emit.Frame(2*lanes), newLoop(lanes)
	pairs := []pair{
		{l, 0, [4]Op{Y0, Y1, Y2, Y3}, frame},
		{l, 2, [4]Op{Y4, Y5, Y6, Y7}, emit.Rows(frame.At(4))},
		{l, 4, [4]Op{Y8, Y9, Y10, Y11}, emit.Rows(frame.At(8))},
	}[:lanes/2]
	l.run(func() {
		for _, p := range pairs {
			p.load(l.last, func(i int, in, mask Op) { VPXOR(in, mask, p.state[i]) })
		}
	}, func() {
		var steps [][]func()
		for _, p := range pairs {
			steps = append(steps, p.mixBlock())
		}
		emit.Interleave(steps...)
	})
	emit.WipeAndReturn(frame, 2*lanes)
}

func (p pair) load(offset Register, use func(i int, in, mask Op)) {
	var blocks [2][2]Mem
	for i, field := range []int{inField, maskField} {
		blocks[i] = [2]Mem{p.block(p.lane, field, offset), p.block(p.lane+1, field, offset)}
	}
	for i := range p.state {
		for j, row := range scratch {
			VMOVDQU(blocks[j][0].Offset(16*i), row.AsX())
			VINSERTI128(U8(1), blocks[j][1].Offset(16*i), row, row)
		}
		use(i, scratch[0], scratch[1])
	}
}

func (p pair) mixBlock() []func() {
	steps := []func(){func() {
		p.load(p.in, func(i int, in, mask Op) {
			VPXOR(mask, in, in)
			VPXOR(in, p.state[i], p.state[i])
			VMOVDQA(p.state[i], p.before.At(i))
		})
	}}
	eightRounds(p.state, func(dst, x, y Op, rotation U8) {
		steps = append(steps, func() {
			sum, high := scratch[0], scratch[1]
			VPADDD(x, y, sum)
			VPSLLD(rotation, sum, high)
			VPSRLD(32-rotation, sum, sum)
			VPXOR(high, dst, dst)
			VPXOR(sum, dst, dst)
		})
	}, func(order U8, row Op) { steps = append(steps, func() { VPSHUFD(order, row, row) }) })
	return append(steps, func() {
		low, high := p.block(p.lane, outField, p.out), p.block(p.lane+1, outField, p.out)
		for i, row := range p.state {
			VPADDD(p.before.At(i), row, row)
			VMOVDQU(row.(VecPhysical).AsX(), low.Offset(16*i))
			VEXTRACTI128(U8(1), row, high.Offset(16*i))
		}
	})
}
