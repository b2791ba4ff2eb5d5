package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/hotpath/hotpath/_asm/emit"
)

// A schedule expands one block, a register of consecutive words at a time, beside its rounds.
type schedule struct {
	*family
	avx512  bool
	message []Op
	// scratch has four registers. AVX2 must be able to name the first.
	scratch []Op
	addends Mem // W+K for the next sixteen rounds
	k       Mem
}

// A block has so many registers.
func (f *family) cells() int { return 16 / f.perCell() }

// Shuffles that move dwords 0 and 2 to one half of a register, and clear the other.
var toLowHalf, toHighHalf Mem

func defineHalves() {
	const none = 0x80808080
	toLowHalf = emit.Words("toLowHalf", none, none, 0x03020100, 0x0b0a0908, none, none).Offset(8)
	toHighHalf = toLowHalf.Offset(-8)
}

// pad keeps the words of a digest in a register of the message, and pads the rest.
// Past the digest, the register's value does not matter.
func (s schedule) pad(constants Mem, i int) {
	first, words := i*s.perCell(), s.message[i]
	padding, keep := s.word(constants, paddingAt+first), s.word(constants, keepAt+first)
	switch {
	case first >= 8:
		VMOVDQU(padding, words)
	case i == 0: // No digest is shorter.
	default:
		VPAND(keep, words, words)
		VPOR(padding, words, words)
	}
}

// storeAddends readies W+K for the rounds that use register i, given the constants from k on.
func (s schedule) storeAddends(k Mem, i int) {
	s.vadd(k.Offset(cellSize*i), s.message[i], s.scratch[0])
	VMOVDQU(s.scratch[0], s.addends.Offset(cellSize*i))
}

// beside returns round t's share of the steps that move its register of words sixteen places on.
func (s schedule) beside(t int) []func() {
	n := s.perCell()
	words := func(ahead int) Op { return s.message[(t/n+ahead)%s.cells()] }
	next, x, oneWord := words(0), s.scratch[0], imm(s.bits/8)
	steps := slices.Concat(
		[]func(){func() { VPALIGNR(oneWord, next, words(1), x) }},
		s.addSmallSigma(s.sigma0, x, next),
		[]func(){func() { VPALIGNR(oneWord, words(8/n), words(8/n+1), x); s.vadd(x, next, next) }},
		s.addSigma1(words(s.cells()-1), next),
		[]func(){func() { s.storeAddends(s.word(s.k, 16), t/n) }},
	)
	return steps[t%n*len(steps)/n : (t%n+1)*len(steps)/n]
}

func (s schedule) addSmallSigma(by [3]int, x, to Op) []func() {
	if s.avx512 {
		return s.addSigma(by, true, x, to, s.scratch[1:])
	}
	return append(s.sigma(by, true, x, s.scratch[1], s.scratch[2]), func() { s.vadd(s.scratch[1], to, to) })
}

// addSigma1 adds to each of the next words σ1 of the word two places before it. With
// four words in a register, the last two must wait for the first two.
func (s schedule) addSigma1(last, next Op) []func() {
	if s.perCell() == 2 {
		return s.addSmallSigma(s.sigma1, last, next)
	}
	x, sum, term := s.scratch[0], s.scratch[1], s.scratch[2]
	if s.avx512 {
		// σ1 of the zeros that are shifted in is zero.
		return slices.Concat(
			[]func(){func() { VPSRLDQ(U8(8), last, x) }}, s.addSmallSigma(s.sigma1, x, next),
			[]func(){func() { VPSLLDQ(U8(8), next, x) }}, s.addSmallSigma(s.sigma1, x, next),
		)
	}
	// A word that fills both halves of a quadword is rotated by one shift.
	half := func(from Op, doubled U8, place Mem) []func() {
		return []func(){
			func() { VPSHUFD(doubled, from, x) },
			func() { VPSRLQ(imm(s.sigma1[0]), x, sum) },
			func() { VPSRLQ(imm(s.sigma1[1]), x, term); VPXOR(term, sum, sum) },
			func() { VPSRLD(imm(s.sigma1[2]), x, term); VPXOR(term, sum, sum) },
			func() { VPSHUFB(place, sum, sum); s.vadd(sum, next, next) },
		}
	}
	return append(half(last, pick(2, 2, 3, 3), toLowHalf), half(next, pick(0, 0, 1, 1), toHighHalf)...)
}

// pick is the immediate of a shuffle that takes these four dwords.
func pick(first, second, third, fourth U8) U8 { return first | second<<2 | third<<4 | fourth<<6 }
