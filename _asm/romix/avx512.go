package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/emit"
)

// A group is one, two or four lanes, with 128 bits of each register for each.
type group struct {
	*loop
	lane, width   int // the first, and how many
	state, before [4]Op
	spare         [4]Op // no step leaves a value in these, so the groups share them
}

func generateAVX512(lanes int) {
	TEXT(fmt.Sprintf("blockMixAVX512x%d", lanes), NOSPLIT, fmt.Sprintf("func(lanes *[%d][3]uintptr, r int)", lanes))
	l, width := newLoop(lanes), min(lanes, 2)
	// Only as many as YMM registers cannot hold are worth the lower clock of some Intel cores.
	if lanes > 6 {
		width = 4
	}
	free := map[int][]Op{1: emit.XMM, 2: emit.YMM, 4: emit.ZMM}[width]
	var groups []group
	for lane := 0; lane < lanes; lane += width {
		groups = append(groups, group{l, lane, width, [4]Op(free), [4]Op(free[4:]), [4]Op(free[len(free)-4:])})
		free = free[8:]
	}
	l.run(func() {
		for _, g := range groups {
			g.load(l.last)
			for i, row := range g.state {
				emit.Move(g.before[i], row)
			}
		}
	}, func() {
		var steps [][]func()
		for _, g := range groups {
			steps = append(steps, g.mixBlock())
		}
		emit.Interleave(steps...)
	})
	emit.WipeAllAndReturn(emit.Rows{}, 0)
}

// load sets before to the XOR of the input and the mask.
func (g group) load(offset Register) {
	// A whole block goes into each register, or as much of it as fits.
	for lane := range g.width {
		in, mask := g.block(g.lane+lane, inField, offset), g.block(g.lane+lane, maskField, offset)
		for part := range 4 / g.width {
			to := g.before[part*g.width+lane]
			emit.Move(emit.Row(in, part, to), to)
			emit.Xor(emit.Row(mask, part, to), to, to)
		}
	}
	g.transpose(g.before, g.before)
}

// transpose turns each run of width registers about its diagonal, 128 bits at a time.
func (g group) transpose(from, to [4]Op) {
	switch g.width {
	case 1:
		for i := range from {
			if from[i] != to[i] {
				emit.Move(from[i], to[i])
			}
		}
	case 2:
		for _, run := range [][2]int{{0, 1}, {2, 3}} {
			first, second := run[0], run[1]
			VSHUFI32X4(U8(0), from[second], from[first], g.spare[0])
			VSHUFI32X4(U8(3), from[second], from[first], to[second])
			emit.Move(g.spare[0], to[first])
		}
	default:
		for _, pass := range [][2][4]Op{{from, g.spare}, {g.spare, to}} {
			for i, into := range pass[1] {
				VSHUFI32X4([]U8{0x88, 0xdd}[i/2], pass[0][i%2*2+1], pass[0][i%2*2], into)
			}
		}
	}
}

func (g group) mixBlock() []func() {
	steps := []func(){func() {
		g.load(g.in)
		for i, row := range g.state {
			emit.Xor(g.before[i], row, row)
			emit.Move(row, g.before[i])
		}
	}}
	eightRounds(g.state, func(dst, x, y Op, rotation U8) {
		steps = append(steps, func() {
			VPADDD(x, y, g.spare[0])
			VPROLD(rotation, g.spare[0], g.spare[0])
			emit.Xor(g.spare[0], dst, dst)
		})
	}, func(order U8, row Op) { steps = append(steps, func() { VPSHUFD(order, row, row) }) })
	return append(steps, func() {
		for i, row := range g.state {
			VPADDD(g.before[i], row, row)
		}
		g.transpose(g.state, g.before)
		for lane := range g.width {
			out := g.block(g.lane+lane, outField, g.out)
			for part := range 4 / g.width {
				from := g.before[part*g.width+lane]
				emit.Move(from, emit.Row(out, part, from))
			}
		}
	})
}
