package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/emit"
)

// generateEncrypt writes the loop for one stream, which is bound by the latency
// of its rounds. The last round ends in an XOR with its key, so the next
// plaintext and first round key are folded into that key and nothing but rounds
// is left on the chain.
func generateEncrypt(size keySize) {
	TEXT(fmt.Sprintf("encrypt%dAESNI", size), NOSPLIT, "func(enc *[240]byte, iv *[16]byte, dst, src *byte, n int)")
	enc, iv, dst, src := emit.Pointer("enc"), emit.Pointer("iv"), emit.Pointer("dst"), emit.Pointer("src")
	n := Load(Param("n"), GP64())
	state, out, folded, last, firstAndLast := X0, X1, X2, X3, X4

	VMOVDQU(slot(enc, 0), firstAndLast)
	VPXOR(src, firstAndLast, state)
	VPXOR(iv, state, state)
	VMOVDQU(slot(enc, lastSlot), last)
	VPXOR(last, firstAndLast, firstAndLast)

	Label("block")
	for i := 1 + size.skipped(); i < lastSlot; i++ {
		VAESENC(slot(enc, i), state, state)
	}
	SUBQ(immediate(blockSize), n)
	JZ(LabelRef("done"))
	ADDQ(immediate(blockSize), src.Base)
	VPXOR(src, firstAndLast, folded)
	VAESENCLAST(folded, state, state)
	// Unfolding with XORs keeps the ciphertext off the AES units.
	VPXOR(last, folded, folded)
	VPXOR(folded, state, out)
	VMOVDQU(out, dst)
	ADDQ(immediate(blockSize), dst.Base)
	JMP(LabelRef("block"))

	Label("done")
	VAESENCLAST(last, state, out)
	VMOVDQU(out, iv)
	VMOVDQU(out, dst)
	aesNI.leave(5)
}

// Eight registers in flight fill two AES units with a latency of four cycles.
const inFlight = 8

// The registers of a decryption, after those in flight.
const (
	keyRegister = inFlight + iota
	chainRegister
	decryptRegisters
)

type decryption struct {
	dec, dst, src Mem
	rounds        Register
}

// generateDecrypt writes a loop over full groups, then one group of each
// smaller power of two. Those do not depend on each other, so they overlap.
func generateDecrypt(w width) {
	TEXT("decrypt"+w.name, NOSPLIT, "func(dec *[240]byte, rounds int, iv *[16]byte, dst, src *byte, n int)")
	d := decryption{emit.Pointer("dec"), emit.Pointer("dst"), emit.Pointer("src"), Load(Param("rounds"), GP64())}
	iv, n := emit.Pointer("iv"), Load(Param("n"), GP64())
	VMOVDQU(iv, xmm[chainRegister])

	full := inFlight * w.blocks
	SUBQ(immediate(blockSize*full), n)
	JB(LabelRef("rest"))
	Label("full")
	d.group(w, full)
	SUBQ(immediate(blockSize*full), n)
	JAE(LabelRef("full"))

	Label("rest")
	for blocks := full / 2; blocks > 0; blocks /= 2 {
		skip := fmt.Sprintf("after%d", blocks)
		TESTQ(immediate(blockSize*blocks), n)
		JZ(LabelRef(skip))
		if blocks == 1 {
			d.group(aesNI, blocks)
		} else {
			d.group(w, blocks)
		}
		Label(skip)
	}
	VMOVDQU(xmm[chainRegister], iv)
	w.leave(decryptRegisters)
}

// group decrypts so many blocks. Every load comes before the first store, so
// dst may be src.
func (d decryption) group(w width, blocks int) {
	states, key, chain := w.registers()[:blocks/w.blocks], w.registers()[keyRegister], w.registers()[chainRegister]
	loadKey := VMOVDQU
	if w == vaes {
		loadKey = VBROADCASTI128
	}

	loadKey(slot(d.dec, 0), key)
	for i, state := range states {
		VPXOR(slot(d.src, i*w.blocks), key, state)
	}
	skipUnused(d.rounds, fmt.Sprintf("group%d", blocks), func(i int) {
		loadKey(slot(d.dec, i), key)
		for _, state := range states {
			VAESDEC(key, state, state)
		}
	})
	loadKey(slot(d.dec, lastSlot), key)
	for _, state := range states {
		VAESDECLAST(key, state, state)
	}

	if w == vaes {
		VINSERTI128(U8(1), d.src, chain, chain)
	}
	VPXOR(chain, states[0], states[0])
	for i := 1; i < len(states); i++ {
		VPXOR(slot(d.src, i*w.blocks-1), states[i], states[i])
	}
	VMOVDQU(slot(d.src, blocks-1), xmm[chainRegister])
	for i, state := range states {
		VMOVDQU(state, slot(d.dst, i*w.blocks))
	}
	ADDQ(immediate(blockSize*blocks), d.src.Base)
	ADDQ(immediate(blockSize*blocks), d.dst.Base)
}
