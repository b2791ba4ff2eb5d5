package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/emit"
)

// generateExpand writes the key expansion of FIPS 197, 5.2. Each step makes as
// many words as the key has: four in head and the other two or four in tail.
func generateExpand(size keySize) {
	TEXT(fmt.Sprintf("expand%dAESNI", size), NOSPLIT, "func(enc *[240]byte, key *byte)")
	enc, key := emit.Pointer("enc"), emit.Pointer("key")
	head, tail, word, shifted := X0, X1, X2, X3

	// mix XORs each word of r with every word before it, and with one word of
	// the other operand.
	mix := func(r, from VecPhysical, index U8) {
		VPSHUFD(index*0x55, from, word)
		for _, bytes := range []U8{4, 8} {
			VPSLLDQ(bytes, r, shifted)
			VPXOR(shifted, r, r)
		}
		VPXOR(word, r, r)
	}

	moveTail := VMOVDQU
	if size == 192 {
		moveTail = VMOVQ
	}
	VMOVDQU(key, head)
	VMOVDQU(head, slot(enc, 0))
	if size > 128 {
		moveTail(key.Offset(16), tail)
	}
	const end = blockSize * (lastSlot + 1)
	for at, constant := blockSize*size.skipped(), U8(1); ; at, constant = at+int(size)/8, double(constant) {
		VMOVDQU(head, enc.Offset(at))
		if at+blockSize == end {
			break
		}
		if size == 128 {
			VAESKEYGENASSIST(constant, head, word)
			mix(head, word, 3)
			continue
		}
		switch {
		case constant == 1: // The first tail is the key's own.
		case size == 192:
			mix(tail, head, 3)
		default:
			VAESKEYGENASSIST(U8(0), head, word)
			mix(tail, word, 2)
		}
		moveTail(tail, enc.Offset(at+blockSize))
		VAESKEYGENASSIST(constant, tail, word)
		mix(head, word, map[keySize]U8{192: 1, 256: 3}[size])
	}
	aesNI.leave(4)
}

// double multiplies by x in AES's field.
func double(b U8) U8 { return b<<1 ^ b>>7*0x1b }

// generateInvert derives the schedule of the equivalent inverse cipher
// (FIPS 197, 5.3.5).
func generateInvert() {
	TEXT("invertAESNI", NOSPLIT, "func(dec, enc *[240]byte, rounds int)")
	dec, enc, rounds := emit.Pointer("dec"), emit.Pointer("enc"), Load(Param("rounds"), GP64())
	for _, i := range []int{0, lastSlot} {
		VMOVDQU(slot(enc, i), X0)
		VMOVDQU(X0, slot(dec, lastSlot-i))
	}
	SHLQ(U8(4), rounds)
	SUBQ(rounds, dec.Base)
	Label("next")
	ADDQ(immediate(blockSize), dec.Base)
	SUBQ(immediate(blockSize), enc.Base)
	VAESIMC(slot(enc, lastSlot), X0)
	VMOVDQU(X0, slot(dec, lastSlot))
	SUBQ(immediate(blockSize), rounds)
	CMPQ(rounds, immediate(blockSize))
	JA(LabelRef("next"))
	aesNI.leave(1)
}
