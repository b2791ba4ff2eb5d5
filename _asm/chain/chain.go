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
func Iterate(rows, pad Mem, n Op, state []Op, scratch Op, compress func()) {
	at := func(i int) Mem { return emit.Row(rows, i, scratch) }
	for i, r := range state {
		emit.Move(at(U+i), r)
	}
	Label("iteration")
	LEAQ(at(Inner), pad.Base)
	Label("compression")
	compress()
	CMPQ(pad.Base, rows.Base)
	LEAQ(at(Outer), pad.Base)
	JEQ(LabelRef("compression"))

	for i, r := range state {
		emit.Xor(at(Sum+i), r, scratch)
		emit.Move(scratch, at(Sum+i))
	}
	DECQ(n)
	JNZ(LabelRef("iteration"))
	for i, r := range state {
		emit.Move(r, at(U+i))
	}
}
