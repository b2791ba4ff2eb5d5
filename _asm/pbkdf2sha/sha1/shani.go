package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/chain"
	"github.com/hotpath/hotpath/_asm/emit"
)

// Each lane's slots in the frame, 16 bytes apiece. A pad state takes three:
// ABCD, E alone, and E with the padding that follows it in a block.
const (
	innerSlot    = 0
	outerSlot    = 3
	sumSlot      = 6 // ABCD and E
	slotsPerLane = 8
)

// A lane is one chain in an interleaved SHA-NI loop.
type lane struct {
	chain, frame, padding Mem
	// Between compressions abcd and e are the digest, which is also the first
	// two groups of the next block.
	abcd, e VecVirtual
	before  VecVirtual // abcd four rounds ago, from which SHA1NEXTE gets E
	message [20]VecVirtual
}

func generateSHANI(count int, padding Mem) {
	TEXT(fmt.Sprintf("iterate1SHANIx%d", count), 0, "func(chains **[32]uint32, n int)")
	VZEROUPPER()
	rows := count * slotsPerLane / 2
	frame, chains := emit.Frame(rows), Load(Param("chains"), GP64())
	lanes := make([]*lane, count)
	for i := range lanes {
		l := &lane{chain: Mem{Base: GP64()}, frame: frame.At(i * slotsPerLane / 2), padding: padding, abcd: XMM(), e: XMM()}
		MOVQ(Mem{Base: chains, Disp: 8 * i}, l.chain.Base)
		l.enter()
		lanes[i] = l
	}

	n := Load(Param("n"), GP64())
	Label("iteration")
	for _, pad := range []int{innerSlot, outerSlot} {
		for group := range 20 {
			for _, l := range lanes {
				l.fourRounds(pad, group)
			}
		}
	}
	for _, l := range lanes {
		for i, r := range []Op{l.abcd, l.e} {
			sum := XMM()
			VPXOR(l.slot(sumSlot+i), r, sum)
			VMOVDQA(sum, l.slot(sumSlot+i))
		}
	}
	DECQ(n)
	JNZ(LabelRef("iteration"))

	for _, l := range lanes {
		l.store(chain.U)
		VMOVDQA(l.slot(sumSlot), l.abcd)
		VMOVDQA(l.slot(sumSlot+1), l.e)
		l.store(chain.Sum)
	}
	emit.WipeAndReturn(frame, rows)
}

func (l *lane) slot(i int) Mem { return l.frame.Offset(16 * i) }

func (l *lane) load(word int) {
	VPSHUFD(U8(0x1b), l.chain.Offset(4*word), l.abcd)
	VMOVD(l.chain.Offset(4*word+16), l.e)
	VPSLLDQ(U8(12), l.e, l.e)
}

func (l *lane) store(word int) {
	VPSHUFD(U8(0x1b), l.abcd, l.abcd)
	VMOVDQU(l.abcd, l.chain.Offset(4*word))
	VPEXTRD(U8(3), l.e, l.chain.Offset(4*word+16))
}

func (l *lane) enter() {
	for _, field := range [][2]int{{chain.Inner, innerSlot}, {chain.Outer, outerSlot}, {chain.Sum, sumSlot}} {
		l.load(field[0])
		VMOVDQA(l.abcd, l.slot(field[1]))
		VMOVDQA(l.e, l.slot(field[1]+1))
		if field[1] != sumSlot {
			VPOR(l.padding, l.e, l.e)
			VMOVDQA(l.e, l.slot(field[1]+2))
		}
	}
	l.load(chain.U)
	VPOR(l.padding, l.e, l.e)
}

func (l *lane) fourRounds(pad, group int) {
	addends := l.before
	if group == 0 {
		l.message = [20]VecVirtual{XMM(), XMM(), XMM(), XMM()}
		VMOVDQA(l.abcd, l.message[0])
		VMOVDQA(l.e, l.message[1])
		VMOVDQA(l.slot(pad), l.abcd)
		VMOVDQU(l.padding.Offset(16), l.message[3])
		VPSRLDQ(U8(4), l.message[3], l.message[2]) // zero
		addends = XMM()
		VPADDD(l.slot(pad+1), l.message[0], addends)
	} else {
		SHA1NEXTE(l.message[group], addends)
	}
	l.before = XMM()
	VMOVDQA(l.abcd, l.before)
	SHA1RNDS4(U8(group/5), addends, l.abcd) //nolint:gosec // At most 3.
	switch {
	case group < 16:
		l.schedule(group)
	case group == 19:
		SHA1NEXTE(l.slot(pad+2), l.before)
		VMOVDQA(l.before, l.e)
		VPADDD(l.slot(pad), l.abcd, l.abcd)
	}
}

// schedule turns a used group into the one four places on.
func (l *lane) schedule(group int) {
	next := l.message[group]
	SHA1MSG1(l.message[group+1], next)
	if group != 0 { // group 2 is zero
		VPXOR(l.message[group+2], next, next)
	}
	SHA1MSG2(l.message[group+3], next)
	l.message[group+4] = next
}
