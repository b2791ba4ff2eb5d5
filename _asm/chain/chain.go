// Package chain holds what the generators of PBKDF2's kernels know of sha.Chain.
package chain

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/hotpath/hotpath/_asm/emit"
)

// Offsets of the fields of sha.Chain, in words.
const (
	Inner = 0
	Outer = 8
	U     = 16
	Sum   = 24
)

// Iterate writes n iterations of the chains in rows, which has a row for each
// word and a column for each chain. compress replaces the digest in state with
// its hash from pad, which points at the inner state and then at the outer.
func Iterate(rows, pad emit.Rows, n Op, state []Op, scratch Op, compress func()) {
	for i, r := range state {
		VMOVDQU(rows.At(U+i), r)
	}
	Label("iteration")
	LEAQ(rows.At(Inner), pad.Base)
	Label("compression")
	compress()
	CMPQ(pad.Base, rows.Base)
	LEAQ(rows.At(Outer), pad.Base)
	JEQ(LabelRef("compression"))

	for i, r := range state {
		VPXOR(rows.At(Sum+i), r, scratch)
		VMOVDQU(scratch, rows.At(Sum+i))
	}
	DECQ(n)
	JNZ(LabelRef("iteration"))
	for i, r := range state {
		VMOVDQU(r, rows.At(U+i))
	}
}
