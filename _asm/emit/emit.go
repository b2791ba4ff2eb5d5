// Package emit holds what the generators have in common.
package emit

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/vet"
)

// File writes and vets the functions that generate defines.
func File(generate func()) {
	build.ConstraintExpr("!purego")
	generate()
	build.Generate()
	if err := vet.File(flag.Lookup("out").Value.String()); err != nil {
		log.Fatal(err)
	}
}

// Pointer loads a parameter into a new register, and returns what it points at.
func Pointer(param string) operand.Mem {
	return operand.Mem{Base: build.Load(build.Param(param), build.GP64())}
}

// RowSize is the size of a YMM register.
const RowSize = 32

// Rows is an array of YMM-sized values in memory.
type Rows operand.Mem

// At returns row i.
func (r Rows) At(i int) operand.Mem { return operand.Mem(r).Offset(RowSize * i) }

// Frame reserves n aligned rows on the stack.
func Frame(n int) Rows {
	base := build.GP64()
	build.LEAQ(build.AllocLocal(RowSize*(n+1)).Offset(RowSize-1), base)
	build.ANDQ(operand.I8(-RowSize), base)
	return Rows{Base: base}
}

// WipeAndReturn clears the vector registers and the n rows of frame.
func WipeAndReturn(frame Rows, n int) {
	build.Comment("Wipe the frame and the registers.")
	// VZEROALL is microcoded, and these cost nothing to execute.
	for _, x := range []reg.Register{
		reg.X0, reg.X1, reg.X2, reg.X3, reg.X4, reg.X5, reg.X6, reg.X7,
		reg.X8, reg.X9, reg.X10, reg.X11, reg.X12, reg.X13, reg.X14, reg.X15,
	} {
		build.VPXOR(x, x, x)
	}
	for i := range n {
		build.VMOVDQU(reg.Y0, frame.At(i))
	}
	build.VZEROUPPER()
	build.RET()
}

// Interleave runs the steps of every list, each list in order and spread evenly
// over the whole.
func Interleave(lists ...[]func()) {
	longest := 0
	for _, steps := range lists {
		longest = max(longest, len(steps))
	}
	for i := range longest {
		for _, steps := range lists {
			for _, step := range steps[i*len(steps)/longest : (i+1)*len(steps)/longest] {
				step()
			}
		}
	}
}
