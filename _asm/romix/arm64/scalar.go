package main

import (
	"fmt"

	"github.com/hotpath/hotpath/_asm/a64"
	"github.com/hotpath/hotpath/_asm/emit"
)

// The scalar lane has a register for each word of a block, in the order of
// diagonals. Only the low half of each register counts.

func startScalar() {
	for _, word := range scalarState {
		a64.Op("MOVD", "ZR", word)
	}
	emit.Interleave(absorbScalar(last))
}

// absorbScalar XORs a block of the input and of the mask into the state.
func absorbScalar(offset a64.R) (steps []func()) {
	input, mask, twoWords, twoOfMask := scratch[0], scratch[1], scratch[2], scratch[3]
	steps = append(steps, func() { address(0, inField, offset, input) }, func() { address(0, maskField, offset, mask) })
	for i := 0; i < len(scalarState); i += 2 {
		steps = append(steps, func() {
			a64.Op("MOVD", input.At(4*i), twoWords)
			a64.Op("MOVD", mask.At(4*i), twoOfMask)
		}, func() {
			a64.Op("EOR", twoOfMask, twoWords)
			a64.Op("EORW", twoWords, scalarState[i])
			a64.Op("EOR", twoWords+">>32", scalarState[i+1])
		})
	}
	return steps
}

func scalarBlock() []func() {
	wordPair := func(i int) string { return a64.Pair(scalarState[i], scalarState[i+1]) }
	steps := absorbScalar(in)
	for i := 0; i < len(scalarState); i += 2 {
		steps = append(steps, func() { a64.Op("STPW", wordPair(i), a64.SP.At(saved(0)+4*i)) })
	}

	var rows [4][4]a64.R
	for i := range rows {
		rows[i] = [4]a64.R(scalarState[4*i:])
	}
	turned := func(row [4]a64.R, by int) [4]a64.R { return [4]a64.R(append(row[by:], row[:by]...)) }
	for range 8 {
		for step, rotation := range rotations {
			to, newer, older := rows[(step+1)%4], rows[step], rows[(step+3)%4]
			for i := range 4 {
				steps = append(steps, func() {
					a64.Op("ADDW", newer[i], older[i], scratch[i])
					a64.Op("EORW", fmt.Sprintf("%s@>%d", scratch[i], 32-rotation), to[i])
				})
			}
		}
		rows[1], rows[2], rows[3] = turned(rows[3], 1), turned(rows[2], 2), turned(rows[1], 3)
	}

	steps = append(steps, func() { address(0, outField, out, scratch[2]) })
	for i := 0; i < len(scalarState); i += 2 {
		steps = append(steps, func() {
			a64.Op("LDPW", a64.SP.At(saved(0)+4*i), a64.Pair(scratch[0], scratch[1]))
			a64.Op("ADDW", scratch[0], scalarState[i])
		}, func() {
			a64.Op("ADDW", scratch[1], scalarState[i+1])
			a64.Op("STPW", wordPair(i), scratch[2].At(4*i))
		})
	}
	return steps
}
