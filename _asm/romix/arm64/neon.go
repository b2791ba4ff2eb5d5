package main

import (
	"slices"

	"github.com/hotpath/hotpath/_asm/a64"
	"github.com/hotpath/hotpath/_asm/emit"
)

// A vectorLane has one diagonal of its block in each of four registers.
type vectorLane struct {
	index int
	rows  []a64.V
	// input keeps the state from before the rounds. If there are no registers left
	// for that, it is the same as rows, and the copy is in the frame.
	input   []a64.V
	hasEOR3 bool
}

// No lane keeps anything in these beyond its absorb, step or finish.
var spare = a64.Vectors(28, 4)

// startVectorLanes starts all lanes but the first on their last blocks.
func startVectorLanes(count int, hasEOR3 bool) (lanes []vectorLane) {
	free := a64.V(4 * (count - 1))
	for index := 1; index < count; index++ {
		rows := a64.Vectors(a64.V(4*(index-1)), 4)
		l := vectorLane{index, rows, rows, hasEOR3}
		if free < spare[0] {
			l.input, free = a64.Vectors(free, 4), free+4
		}
		l.read(inField, last, rows)
		l.read(maskField, last, spare)
		emit.Interleave(rowByRow(a64.B16, "VEOR", spare, rows, rows))
		lanes = append(lanes, l)
	}
	return lanes
}

func (l vectorLane) usesFrame() bool { return l.input[0] == l.rows[0] }

func (l vectorLane) read(field int, offset a64.R, to []a64.V) {
	address(l.index, field, offset, pointer)
	a64.S4("VLD1", pointer.At(0), to)
}

func rowByRow(write func(string, ...any), mnemonic string, x, y, to []a64.V) (steps []func()) {
	for i := range to {
		steps = append(steps, func() { write(mnemonic, x[i], y[i], to[i]) })
	}
	return steps
}

// absorb XORs the next block of the input and of the mask into the state.
func (l vectorLane) absorb() []func() {
	steps := slices.Concat(
		[]func(){func() { l.read(inField, in, spare) }}, rowByRow(a64.B16, "VEOR", spare, l.rows, l.rows),
		[]func(){func() { l.read(maskField, in, spare) }}, rowByRow(a64.B16, "VEOR", spare, l.rows, l.input))
	if !l.usesFrame() {
		return steps
	}
	return append(steps, func() {
		a64.Op("ADD", saved(l.index), a64.SP, pointer)
		a64.S4("VST1", l.rows, pointer.At(0))
	})
}

// step is one step of four quarter rounds, in two halves.
func (l vectorLane) step(round, step int, sum, shifted a64.V) (first, second []func()) {
	rows, rotation := [4]a64.V(l.rows), rotations[step]
	if round%2 == 1 {
		rows[1], rows[3] = rows[3], rows[1]
	}
	from := rows
	if round == 0 { // A diagonal is in input until its first step.
		for later := step; later < 4; later++ {
			from[(later+1)%4] = l.input[(later+1)%4]
		}
	}
	old, to := from[(step+1)%4], rows[(step+1)%4]
	first = []func(){
		func() { a64.S4("VADD", from[step], from[(step+3)%4], sum) },
		func() { a64.S4("VSHL", rotation, sum, shifted) },
	}
	second = []func(){
		func() { a64.S4("VSRI", 32-rotation, sum, shifted) },
		func() { a64.B16("VEOR", shifted, old, to) },
	}
	if l.hasEOR3 { // The shifts run side by side, so the step takes six cycles.
		second = []func(){
			func() { a64.S4("VUSHR", 32-rotation, sum, sum) },
			func() { a64.B16("VEOR3", sum, shifted, old, to) },
		}
	}
	// After its last use in a round, a diagonal turns so that columns become rows.
	for _, i := range [4][]int{2: {1}, 3: {3, 2}}[step] {
		second = append(second, func() { a64.B16("VEXT", 4*(4-i), rows[i], rows[i], rows[i]) })
	}
	return first, second
}

// finish adds the input, and writes the block.
func (l vectorLane) finish() (steps []func()) {
	input := l.input
	if l.usesFrame() {
		input, steps = spare, append(steps, func() {
			a64.Op("ADD", saved(l.index), a64.SP, pointer)
			a64.S4("VLD1", pointer.At(0), spare)
		})
	}
	return append(append(steps, rowByRow(a64.S4, "VADD", input, l.rows, l.rows)...), func() {
		address(l.index, outField, out, pointer)
		a64.S4("VST1", l.rows, pointer.At(0))
	})
}

// vectorBlock takes no lanes, or at least two.
func vectorBlock(lanes []vectorLane) (steps []func()) {
	for _, l := range lanes {
		steps = append(steps, l.absorb()...)
	}
	// Each lane starts its step before the previous lane ends its own.
	var unfinished []func()
	temporaries := spare
	for round := range 8 {
		for step := range rotations {
			for _, l := range lanes {
				first, second := l.step(round, step, temporaries[0], temporaries[1])
				steps, unfinished = append(append(steps, first...), unfinished...), second
				temporaries = slices.Concat(temporaries[2:], temporaries[:2])
			}
		}
	}
	steps = append(steps, unfinished...)
	for _, l := range lanes {
		steps = append(steps, l.finish()...)
	}
	return steps
}
