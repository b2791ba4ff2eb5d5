package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/chain"
	"github.com/hotpath/hotpath/_asm/emit"
)

// A pairedLoop runs one chain, with e in the low slot of an XMM register and a
// in the high one, so that most instructions serve both halves of a round.
//
// With A(t) and E(t) for those variables before round t, FIPS 180-4 comes to
//
//	E(t+1) = A(t-3) + E(t-3) + Σ1(E(t)) + Ch(E(t), E(t-1), E(t-2)) + K(t) + W(t)
//	A(t+1) = E(t+1) - A(t-3) + Σ0(A(t)) + Maj(A(t), A(t-1), A(t-2))
//
// A runs two rounds behind E, so what each needs of the other is two steps old
// and there is time to swap the slots. The first two steps write only E, and
// two more at the end write only A. Between compressions the four registers
// hold (e, c), (f, d), (g, a) and (h, b).
type pairedLoop struct {
	schedule
	state, temporary, rotations []Op
}

// The masks of the slots. The last is for the first two steps of every sixteen.
var slotE, slotA, slotsAtFirst = K1, K2, K3

// defineRotations defines the counts of the three rotations of each slot.
func (f *family) defineRotations() Mem {
	rotations := GLOBL("bigSigmas"+f.name, RODATA|NOPTR)
	for i := range 3 {
		DATA(16*i, U64(f.bigSigma1[i])<<(64-f.bits))   //nolint:gosec // A shift count.
		DATA(16*i+8, U64(f.bigSigma0[i])<<(64-f.bits)) //nolint:gosec // A shift count.
	}
	return rotations
}

// newPairedLoop leaves a function X5 to X7, and for SHA-256 also X12 to X15.
func newPairedLoop(f *family, rotations Mem) pairedLoop {
	scratch := append([]Op{X4}, emit.XMM[22:25]...)
	s := schedule{f, true, emit.XMM[8:][:f.cells()], scratch, Mem(emit.Frame(2 * f.bits / emit.RowSize)), Mem{Base: GP64()}}
	l := pairedLoop{s, emit.XMM[:4], emit.XMM[16:21], emit.XMM[25:28]}
	for i, r := range l.rotations {
		emit.Move(rotations.Offset(16*i), r)
	}
	mask, wordsASlot := GP32(), 64/f.bits
	MOVL(U32(1<<wordsASlot-1), mask)
	KMOVW(mask, slotE)
	KNOTW(slotE, slotA)
	return l
}

func generatePaired(f *family) {
	rotations := f.defineRotations()
	TEXT(fmt.Sprintf("iterate%sAVX512x1", f.name), 0, "func(rows *[32][2]uint64, c uintptr, n int)")
	l := newPairedLoop(f, rotations)
	rows, pad := emit.Pointer("rows"), Mem{Base: GP64()}
	constants, n := emit.Pointer("c"), Load(Param("n"), GP64())
	chain.Iterate(rows, pad, n, l.state, X5, func() {
		l.digestToMessage()
		LEAQ(f.word(constants, roundsAt), l.k.Base)
		for i := range l.message {
			l.pad(constants, i)
			l.storeAddends(l.k, i)
		}
		for i, r := range l.state {
			emit.Move(emit.Row(pad, i, r), r)
		}
		l.compress()
		for i, r := range l.state {
			f.vadd(emit.Row(pad, i, r), r, r)
		}
	})
	emit.WipeAllAndReturn(emit.Rows(l.addends), 2*f.bits/emit.RowSize)
}

// digestToMessage copies the state to the first eight words of the message.
func (l pairedLoop) digestToMessage() {
	if l.bits == 32 {
		ecfd, gahb := l.joinPairs()
		VSHUFPS(pick(1, 3, 1, 3), ecfd, gahb, l.message[0])
		VSHUFPS(pick(0, 2, 0, 2), gahb, ecfd, l.message[1])
		return
	}
	for i, first := range []int{2, 0, 0, 2} {
		[]func(...Op){VPUNPCKHQDQ, VPUNPCKLQDQ}[i/2](l.state[first+1], l.state[first], l.message[i])
	}
}

// joinPairs packs SHA-256's state, whose words are in the high halves of their slots, into two registers.
func (l pairedLoop) joinPairs() (ecfd, gahb Op) {
	ecfd, gahb = X4, X5
	VSHUFPS(pick(1, 3, 1, 3), l.state[1], l.state[0], ecfd)
	VSHUFPS(pick(1, 3, 1, 3), l.state[3], l.state[2], gahb)
	return ecfd, gahb
}

// compress runs the rounds, given the first addends and l.k at the round constants.
func (l pairedLoop) compress() {
	KMOVW(slotE, slotsAtFirst)
	l.allRounds(l.k, GP64(), l.round)
	emit.Interleave(l.step(0, slotA))
	emit.Interleave(l.step(1, slotA))
}

func (l pairedLoop) round(t int, expand bool) {
	var written []Op
	if t < 2 {
		written = []Op{slotsAtFirst}
	} else if t == 2 && expand {
		KXNORW(slotE, slotE, slotsAtFirst)
	}
	if expand {
		emit.Interleave(l.step(t, written...), l.beside(t))
	} else {
		emit.Interleave(l.step(t))
	}
}

// step puts E(t+1) and A(t-1) in place of the oldest pair, under a mask if given one.
func (l pairedLoop) step(t int, mask ...Op) []func() {
	at := func(age int) Op { return l.state[(age-t)&3] }
	sum, mixed, sigma := l.temporary[0], l.temporary[1], l.temporary[2:]
	return []func(){
		func() { VPSHUFD(U8(0x4e), at(1), sum); l.vaddEach(l.word(l.addends, t), sum, slotE, sum) },
		func() { l.vadd(at(3), sum, slotE, sum); l.vsub(at(3), sum, slotA, sum) },
		func() {
			emit.Move(at(0), mixed)
			l.logic(emit.Choose, at(2), at(1), slotE, mixed)
			for i, by := range l.rotations {
				l.vrorBy(by, at(0), sigma[i])
			}
		},
		func() {
			l.logic(emit.Majority, at(2), at(1), slotA, mixed)
			l.logic(emit.Parity, sigma[2], sigma[1], sigma[0])
		},
		func() {
			l.vadd(mixed, sum, sum)
			l.vadd(slices.Concat([]Op{sigma[0], sum}, mask, []Op{at(3)})...)
		},
	}
}
