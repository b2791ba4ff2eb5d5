// Command blamka generates the assembly of internal/crypto/blamka.
//
// A block is an 8 by 8 matrix of 128-bit cells. The permutation is applied to each
// row, and then to each column (RFC 9106, 3.5). Here every 128-bit lane of a register
// belongs to a different permutation, so eight registers hold two or four of them,
// and no shuffle inside a permutation crosses a lane.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/hotpath/hotpath/_asm/emit"
)

//go:generate go run . -out ../../internal/crypto/blamka/compress_amd64.s

const (
	cellSize  = 16
	rowSize   = 8 * cellSize
	blockSize = 8 * rowSize
	lineSize  = 64
)

func main() {
	emit.File(func() {
		generateAVX2()
		generateAVX512()
	})
}

// operands are the fields of blamka.Step.
type operands struct{ out, x, y, old, scratch, nextOut, nextY Mem }

func begin(name string) (o operands) {
	TEXT(name, NOSPLIT, "func(step uintptr)")
	step := emit.Pointer("step")
	for i, field := range []*Mem{&o.out, &o.x, &o.y, &o.old, &o.scratch, &o.nextOut, &o.nextY} {
		field.Base = GP64()
		MOVQ(step.Offset(8*i), field.Base)
	}
	return o
}

func cell(block Mem, row, column int) Mem { return block.Offset(rowSize*row + cellSize*column) }

// prefetches has a step for each line of block. Spread among other steps, they do not fill the queue of misses.
func prefetches(block Mem) (steps []func()) {
	for at := 0; at < blockSize; at += lineSize {
		steps = append(steps, func() { PREFETCHT0(block.Offset(at)) })
	}
	return steps
}

// A vectors is the instructions that a permutation needs.
type vectors interface {
	// mix is a quarter of the function GB: sum += addend + 2*low(sum)*low(addend), and
	// then mixed = (mixed ^ sum) rotated right.
	mix(sum, addend, mixed *Op, rotation int)
	// crossOver replaces p with the high word of p and the low word of q, and q likewise.
	crossOver(p, q *Op)
}

// permute returns the steps of the permutation P on each set of eight cells (RFC
// 9106, 3.6). A step has one quarter of one GB, and those that follow each other
// are independent. The sets' registers are renamed as the steps run.
func permute(v vectors, sets ...*[8]Op) (steps []func()) {
	const a, b, c, d = 0, 2, 4, 6
	for half := range 2 {
		for quarter, rotation := range []int{32, 24, 16, 63} {
			for _, s := range sets {
				for i := range 2 {
					// On the diagonals, the cells of c change places.
					sum, addend, mixed := &s[a+i], &s[b+i], &s[d+i]
					if quarter%2 == 1 {
						sum, addend, mixed = &s[c+(i^half)], &s[d+i], &s[b+i]
					}
					steps = append(steps, func() { v.mix(sum, addend, mixed, rotation) })
				}
			}
		}
		for _, s := range sets {
			steps = append(steps, func() {
				v.crossOver(&s[b], &s[b+1])
				v.crossOver(&s[d], &s[d+1])
				swapped := [2]int{d, b}[half]
				s[swapped], s[swapped+1] = s[swapped+1], s[swapped]
			})
		}
	}
	return steps
}

// crossOver is [vectors.crossOver]. p and spare exchange their registers.
func crossOver(p, q, spare *Op) {
	VPALIGNR(U8(8), *p, *q, *spare)
	VPALIGNR(U8(8), *q, *p, *q)
	*p, *spare = *spare, *p
}
