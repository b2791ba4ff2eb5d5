package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/emit"
	"github.com/hotpath/hotpath/_asm/message"
)

// generateShort writes the kernels of internal/crypto/shortsha, with the rounds of a lone PBKDF2.
func generateShort(f *family) {
	defineHalves()
	file, constants, rotations := message.NewFile(), f.roundConstants(), f.defineRotations()
	file.Kernel("AVX2", func() message.Core { return scalarCore{newScalarLoop(f), constants, AllocLocal(32)} })
	file.Kernel("AVX512", func() message.Core { return pairedCore{newPairedLoop(f, rotations), constants} })
}

// Words is part of [message.Core].
func (s schedule) Words() ([]Op, Op) { return s.message, s.scratch[0] }

// begin readies the first sixteen rounds.
func (s schedule) begin(constants Mem) {
	LEAQ(constants, s.k.Base)
	for i := range s.message {
		s.storeAddends(s.k, i)
	}
}

// wipe clears the registers, among which is the first scratch, and then the addends.
func (s schedule) wipe(registers []Op) {
	for _, r := range registers {
		emit.Xor(r, r, r)
	}
	for i := range s.message {
		VMOVDQU(s.scratch[0], s.addends.Offset(cellSize*i))
	}
}

type scalarCore struct {
	scalarLoop
	constants Mem
	start     Mem // the state before the rounds
}

// storedAt has the place of each of A to H in a shortsha.state.
var storedAt = [8]int{3, 2, 7, 6, 1, 0, 5, 4}

func (c scalarCore) LoadState(from Mem) {
	for i, r := range c.state {
		MOVL(c.word(from, storedAt[i]), r)
	}
}

func (c scalarCore) StoreState(to Mem) {
	for i, r := range c.state {
		MOVL(r, c.word(to, storedAt[i]))
	}
}

func (c scalarCore) Compress(live ...Register) {
	spilled := AllocLocal(8 * len(live))
	for i, r := range live {
		MOVQ(r, spilled.Offset(8*i))
	}
	c.begin(c.constants)
	c.StoreState(c.start)
	c.compress()
	for i, r := range c.state {
		ADDL(c.word(c.start, storedAt[i]), r)
	}
	for i, r := range live {
		MOVQ(spilled.Offset(8*i), r)
	}
}

func (c scalarCore) DigestToBlock() { c.digestToMessage() }

func (c scalarCore) Wipe() {
	c.wipeGeneral()
	// Gathering the message used X4.
	c.wipe(slices.Concat(c.message, c.scratch, []Op{X4}))
	VMOVDQU(X4, c.start)
	VMOVDQU(X4, c.start.Offset(cellSize))
}

type pairedCore struct {
	pairedLoop
	constants Mem
}

func (c pairedCore) LoadState(from Mem) {
	feba, hgdc := X4, X5
	VMOVDQU(from, feba)
	VMOVDQU(from.Offset(cellSize), hgdc)
	VSHUFPS(pick(1, 1, 3, 3), hgdc, feba, c.state[0])
	VSHUFPS(pick(0, 0, 2, 2), hgdc, feba, c.state[1])
	VSHUFPS(pick(1, 1, 3, 3), feba, hgdc, c.state[2])
	VSHUFPS(pick(0, 0, 2, 2), feba, hgdc, c.state[3])
}

func (c pairedCore) StoreState(to Mem) {
	ecfd, gahb := c.joinPairs()
	VSHUFPS(pick(2, 0, 3, 1), gahb, ecfd, X6)
	VSHUFPS(pick(2, 0, 3, 1), ecfd, gahb, X7)
	VMOVDQU(X6, to)
	VMOVDQU(X7, to.Offset(cellSize))
}

func (c pairedCore) Compress(...Register) {
	start := emit.XMM[12:16]
	c.begin(c.constants)
	for i, r := range c.state {
		VMOVDQA(r, start[i])
	}
	c.compress()
	for i, r := range c.state {
		VPADDD(start[i], r, r)
	}
}

func (c pairedCore) DigestToBlock() { c.digestToMessage() }

func (c pairedCore) Wipe() { c.wipe(slices.Concat(emit.XMM[:16], c.temporary, c.scratch[1:])) }
