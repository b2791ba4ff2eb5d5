// Command eksblowfish generates the assembly and the initial state of internal/crypto/eksblowfish.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/emit"
)

//go:generate go run . -out ../../internal/crypto/eksblowfish/expand_amd64.s

// The layout of eksblowfish.boxes, in words.
const (
	rounds  = 16
	subkeys = rounds + 2
	boxSize = 256
	words   = subkeys + 4*boxSize
)

func main() {
	writeInitialState("../../internal/crypto/eksblowfish/pi.go")
	emit.File(func() {
		for _, bextr := range []bool{false, true} {
			for lanes := 1; lanes <= 4; lanes++ {
				generate(lanes, bextr)
			}
		}
	})
}

// Four lanes need every general register. Their states lie side by side, so one register addresses them all.
var (
	states, position = R14, R15
	// The indexes into the last three boxes. An instruction that reads AH cannot name R8 to R15.
	second, third, fourth = RDI, RSI, R13
	secondByte            = RBP // for BEXTR
)

// A lane is one state's two halves of a block.
type lane struct {
	number int
	input  GPPhysical // to the round function: one of the four registers whose second byte has a name
	other  GPPhysical
}

func (l *lane) word(i int) Mem { return Mem{Base: states, Disp: 4 * (words*l.number + i)} }

func (l *lane) box(box int, index Register) Mem { return l.word(subkeys+boxSize*box).Idx(index, 4) }

func generate(count int, bextr bool) {
	name := "expandBMI2x%d"
	if bextr {
		name = "expandBEXTRx%d"
	}
	TEXT(fmt.Sprintf(name, count), NOSPLIT, "func(states uintptr)")
	lanes := []*lane{{0, RAX, R8}, {1, RBX, R9}, {2, RCX, R10}, {3, RDX, R11}}[:count]
	spare := R12
	Load(Param("states"), states)
	MOVQ(I32(-4*words), position)
	if bextr {
		MOVL(U32(8<<8|16), secondByte.As32())
	}
	for _, l := range lanes {
		MOVL(l.word(0), l.input.As32())
		XORL(l.other.As32(), l.other.As32())
	}

	Label("encrypt")
	for round := range rounds {
		for _, l := range lanes {
			XORL(l.word(1+round), l.other.As32())
			// The halves change places by renaming, which passes the spare register
			// round the lanes. Each must be back in its place when the loop repeats.
			if round < rounds%(count+1) {
				MOVL(l.other.As32(), spare.As32())
			} else {
				l.other, spare = spare, l.other
			}
			MOVL(l.input.As32(), l.other.As32())
			l.mangle(bextr)
			XORL(spare.As32(), l.input.As32())
		}
	}
	for _, l := range lanes {
		XORL(l.word(subkeys-1), l.other.As32())
		MOVL(l.other.As32(), l.word(words).Idx(position, 1))
		MOVL(l.input.As32(), l.word(words+1).Idx(position, 1))
		MOVL(l.input.As32(), spare.As32())
		MOVL(l.word(0), l.input.As32())
		XORL(l.other.As32(), l.input.As32())
		MOVL(spare.As32(), l.other.As32())
	}
	ADDQ(U8(8), position)
	JNZ(LabelRef("encrypt"))

	Comment("Wipe the registers.")
	for _, r := range []GPPhysical{RAX, RBX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, R12, R13} {
		XORL(r.As32(), r.As32())
	}
	RET()
}

// mangle replaces the input with Blowfish's F of it. The first two loads are on
// the critical path, and BEXTR saves the second a cycle where it takes only one.
func (l *lane) mangle(bextr bool) {
	x := l.input.As32()
	if bextr {
		BEXTRL(secondByte.As32(), x, second.As32())
	} else {
		RORXL(U8(16), x, second.As32())
		MOVBLZX(second.As8L(), second.As32())
	}
	MOVBLZX(l.input.As8H(), third.As32())
	MOVBLZX(l.input.As8L(), fourth.As32())
	SHRL(U8(24), x)
	MOVL(l.box(0, l.input), x)
	ADDL(l.box(1, second), x)
	XORL(l.box(2, third), x)
	ADDL(l.box(3, fourth), x)
}
