package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const blockSize = 16

// A schedule has 15 slots whatever the key's size. The first round key is in
// slot 0 and the rest end at lastSlot, so a shorter key skips early slots.
const lastSlot = 14

// A keySize is in bits.
type keySize int

var (
	keySizes      = []keySize{128, 192, 256}
	shortKeySizes = keySizes[:2]
)

func (s keySize) rounds() int { return int(s)/32 + 6 }

// skipped is how many slots after the first a key of this size leaves out.
func (s keySize) skipped() int { return lastSlot - s.rounds() }

// skipUnused writes a round for each slot between the first and the last,
// behind a jump to the first that a key of so many rounds uses.
func skipUnused(rounds Register, label string, round func(slot int)) {
	entry := func(size keySize) string { return fmt.Sprintf("%sKey%d", label, size) }
	CMPQ(rounds, immediate(keySize(192).rounds()))
	JB(LabelRef(entry(128)))
	JE(LabelRef(entry(192)))
	for i := 1; i < lastSlot; i++ {
		for _, size := range shortKeySizes {
			if i == 1+size.skipped() {
				Label(entry(size))
			}
		}
		round(i)
	}
}

// A width is an instruction set and the blocks that one of its registers holds.
type width struct {
	name   string
	blocks int
}

var aesNI, vaes = width{"AESNI", 1}, width{"VAES", 2}

// Vector registers are assigned by hand, so that a kernel knows which to wipe.
var (
	xmm = []VecPhysical{X0, X1, X2, X3, X4, X5, X6, X7, X8, X9, X10, X11, X12, X13, X14, X15}
	ymm = []VecPhysical{Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7, Y8, Y9, Y10, Y11, Y12, Y13, Y14, Y15}
)

func (w width) registers() []VecPhysical {
	if w == vaes {
		return ymm
	}
	return xmm
}

// leave wipes the first so many vector registers and returns.
func (w width) leave(used int) {
	for _, r := range xmm[:used] {
		VPXOR(r, r, r)
	}
	if w == vaes {
		VZEROUPPER()
	}
	RET()
}

func slot(schedule Mem, i int) Mem { return schedule.Offset(blockSize * i) }

func immediate(n int) Constant { return I32(n) } //nolint:gosec // Offsets and counts are small.
