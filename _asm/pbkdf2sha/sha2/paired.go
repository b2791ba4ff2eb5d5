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
	*family
	state, scratch, rotations []Op
	message                   []Op // two words each, laid out as the constants are
	addends                   emit.Rows
	k                         Mem
}

// The masks of the slots. The last is for the first two steps of every sixteen.
var slotE, slotA, slotsAtFirst = K1, K2, K3

const addendRows = 8 * 16 / emit.RowSize

// newPairedLoop starts a function, which has X4 to X7 for its own use.
func newPairedLoop(f *family, name, signature string) pairedLoop {
	rotations := GLOBL("bigSigmas"+f.name, RODATA|NOPTR)
	for i := range 3 {
		DATA(16*i, U64(f.bigSigma1[i])<<(64-f.bits))   //nolint:gosec // A shift count.
		DATA(16*i+8, U64(f.bigSigma0[i])<<(64-f.bits)) //nolint:gosec // A shift count.
	}
	TEXT(name, 0, signature)
	l := pairedLoop{f, emit.XMM[:4], emit.XMM[16:25], emit.XMM[25:28], emit.XMM[8:16], emit.Frame(addendRows), Mem{Base: GP64()}}
	for i, r := range l.rotations {
		emit.Move(rotations.Offset(16*i), r)
	}
	mask, wordsASlot := GP32(), 64/f.bits
	MOVL(U32(1<<wordsASlot-1), mask)
	KMOVW(mask, slotE)
	KNOTW(slotE, slotA)
	return l
}

func (l pairedLoop) leave() { emit.WipeAllAndReturn(l.addends, addendRows) }

func generatePaired(f *family) {
	l := newPairedLoop(f, fmt.Sprintf("iterate%sAVX512x1", f.name), "func(rows *[32][2]uint64, c *[104]uint64, n int)")
	rows, pad := emit.Pointer("rows"), Mem{Base: GP64()}
	constants, n := emit.Pointer("c"), Load(Param("n"), GP64())
	chain.Iterate(rows, pad, n, l.state, X4, func() {
		l.padDigest(constants)
		for i, r := range l.state {
			emit.Move(emit.Row(pad, i, r), r)
		}
		LEAQ(constants.Offset(roundsOffset), l.k.Base)
		l.compress()
		for i, r := range l.state {
			f.vadd(emit.Row(pad, i, r), r, r)
		}
	})
	l.leave()
}

// padDigest makes the digest in the state the message.
func (l pairedLoop) padDigest(constants Mem) {
	for i, pair := range l.message {
		emit.Move(constants.Offset(paddingOffset+16*i), pair)
		if i < 4 {
			first := []int{2, 0, 0, 2}[i]
			[]func(...Op){VPUNPCKHQDQ, VPUNPCKLQDQ}[i/2](l.state[first+1], l.state[first], X4)
			l.logic(emit.OrBoth, constants.Offset(keepOffset+16*i), X4, pair)
		}
		l.storeAddends(constants.Offset(roundsOffset), i)
	}
}

// storeAddends readies K+W for the two rounds that use pair i of the message.
func (l pairedLoop) storeAddends(k Mem, i int) {
	sum := l.scratch[5]
	l.vadd(k.Offset(16*i), l.message[i], sum)
	emit.Move(sum, Mem(l.addends).Offset(16*i))
}

// compress runs the rounds, given the first addends and l.k at the round constants.
func (l pairedLoop) compress() {
	KMOVW(slotE, slotsAtFirst)
	l.allRounds(l.k, GP64(), l.round)
	emit.Interleave(l.step(0, slotA))
	emit.Interleave(l.step(1, slotA))
}

func (l pairedLoop) round(t int, schedule bool) {
	var written []Op
	if t < 2 {
		written = []Op{slotsAtFirst}
	} else if t == 2 && schedule {
		KXNORW(slotE, slotE, slotsAtFirst)
	}
	if schedule {
		emit.Interleave(l.step(t, written...), l.schedule(t))
	} else {
		emit.Interleave(l.step(t))
	}
}

// step puts E(t+1) and A(t-1) in place of the oldest pair, under a mask if given one.
func (l pairedLoop) step(t int, mask ...Op) []func() {
	at := func(age int) Op { return l.state[(age-t)&3] }
	sum, mixed, sigma := l.scratch[0], l.scratch[1], l.scratch[2:5]
	return []func(){
		func() { VPSHUFD(U8(0x4e), at(1), sum); l.vaddEach(l.word(Mem(l.addends), t), sum, slotE, sum) },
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

// schedule returns half the steps that move a pair of words sixteen places on:
// the first half in an even round, and the second in an odd one.
func (l pairedLoop) schedule(t int) []func() {
	pair := func(i int) Op { return l.message[(t/2+i)%8] }
	next, x, scratch := pair(0), l.scratch[5], l.scratch[6:]
	if t%2 == 0 {
		return slices.Concat(
			[]func(){func() { VPALIGNR(U8(8), next, pair(1), x) }},
			l.addSigma(l.sigma0, true, x, next, scratch),
			[]func(){func() { VPALIGNR(U8(8), pair(4), pair(5), x); l.vadd(x, next, next) }},
		)
	}
	return append(l.addSigma(l.sigma1, true, pair(7), next, scratch), func() { l.storeAddends(l.k.Offset(8*16), t/2) })
}
