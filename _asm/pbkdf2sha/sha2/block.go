package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/hotpath/hotpath/_asm/emit"
)

// pairedWords says where the two words of each register are in a shortsha.state.
var pairedWords = [4][2]int{{1, 7}, {0, 6}, {5, 3}, {4, 2}}

// generateBlock writes one compression of SHA-256, for internal/crypto/shortsha.
func generateBlock(f *family) {
	var slots []uint32
	for _, k := range emit.SHA256Rounds() {
		slots = append(slots, 0, k)
	}
	rounds := emit.Words("roundSlots", slots...)
	toSlots := emit.Words("toSlots", 0x80808080, 0x00010203, 0x80808080, 0x04050607)
	l := newPairedLoop(f, "blockAVX512", "func(state *[8]uint32, block *[64]byte)")
	state, block, start := emit.Pointer("state"), emit.Pointer("block"), emit.XMM[4:8]
	LEAQ(rounds, l.k.Base)
	for i, pair := range l.message {
		VMOVQ(block.Offset(8*i), pair)
		VPSHUFB(toSlots, pair, pair)
		l.storeAddends(l.k, i)
	}
	for i, words := range pairedWords {
		VPBROADCASTD(state.Offset(4*words[0]), start[i])
		VPBROADCASTD(state.Offset(4*words[1]), slotA, start[i])
		emit.Move(start[i], l.state[i])
	}
	l.compress()
	for i, words := range pairedWords {
		f.vadd(start[i], l.state[i], l.state[i])
		VPEXTRD(U8(1), l.state[i], state.Offset(4*words[0]))
		VPEXTRD(U8(3), l.state[i], state.Offset(4*words[1]))
	}
	l.leave()
}
