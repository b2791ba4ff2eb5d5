// Package message writes the functions of internal/crypto/shortsha on x86-64, around
// any way of running SHA-256's rounds.
package message

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/emit"
)

const (
	blockSize = 64
	// maxBytes is the longest message. By then, copying it costs about what the
	// standard library's set-up does.
	maxBytes = 1024
	// maxParts bounds the time that a call spends on empty parts.
	maxParts = 1024
)

// A Core compresses blocks within one function. A state in memory is in SHA-NI's
// order: F, E, B, A, H, G, D, C.
type Core interface {
	// Words returns the four registers that hold a block, and one that is free between compressions.
	Words() (block []Op, spare Op)
	LoadState(from Mem)
	StoreState(to Mem)
	// Compress hashes the block into the state, and keeps the values of the live registers.
	Compress(live ...Register)
	// DigestToBlock copies the state to the first half of the block, from A to H.
	DigestToBlock()
	Wipe()
}

// A File has the tables that its functions share.
type File struct{ constants }

// NewFile defines the tables.
func NewFile() File { return File{newConstants()} }

// Kernel writes the two functions of a kernel. begin emits whatever set-up a Core needs.
func (f File) Kernel(name string, begin func() Core) {
	f.hashMessage(name, begin)
	f.block(name, begin)
}

// hashMessage writes SHA-256 or, if outer is not nil, HMAC-SHA256 from the
// states after its two key blocks.
func (f File) hashMessage(name string, begin func() Core) {
	TEXT("hashMessage"+name, 0, "func(sum *[32]byte, start, outer *[8]uint32, parts *byte, count, stride int) (ok bool)")
	count, stride := Load(Param("count"), GP64()), Load(Param("stride"), GP64())
	refuseLong(count, stride)
	g := gather(f.constants, emit.Pointer("parts"), count, stride)

	outer, before := emit.Pointer("outer"), GP64()
	MOVQ(U32(blockSize), before)
	TESTQ(outer.Base, outer.Base)
	CMOVQEQ(outer.Base, before)
	end := g.pad(before)
	core := begin()
	block, spare := core.Words()
	core.LoadState(emit.Pointer("start"))

	Label("block")
	f.loadBlock(g.buffer, block)
	Comment("Wipe the copy as it is used.")
	VPXOR(spare, spare, spare)
	for i := range block {
		VMOVDQA(spare, g.buffer.Offset(16*i))
	}
	Label("compress")
	core.Compress(g.buffer.Base, end, outer.Base)
	ADDQ(U8(blockSize), g.buffer.Base)
	CMPQ(g.buffer.Base, end)
	JB(LabelRef("block"))

	core.DigestToBlock()
	TESTQ(outer.Base, outer.Base)
	JZ(LabelRef("done"))
	VMOVDQU(f.outerPadding, block[2])
	VMOVDQU(f.outerPadding.Offset(16), block[3])
	core.LoadState(outer)
	XORQ(outer.Base, outer.Base)
	JMP(LabelRef("compress"))

	Label("done")
	sum := emit.Pointer("sum")
	for i, half := range block[:2] {
		VPSHUFB(f.byteSwap, half, half)
		VMOVDQU(half, sum.Offset(16*i))
	}
	core.Wipe()
	answer(1)
}

// refuseLong returns false unless the message fits the frame.
func refuseLong(count, stride Register) {
	header, left, room := emit.Pointer("parts"), GP64(), GP64()
	MOVQ(count, left)
	MOVQ(U32(maxBytes), room)
	CMPQ(count, U32(maxParts))
	JA(LabelRef("refuse"))
	Label("measure")
	SUBQ(U8(1), left)
	JB(LabelRef("fits"))
	SUBQ(header.Offset(8), room)
	LEAQ(header.Idx(stride, 1), header.Base)
	JAE(LabelRef("measure"))
	Label("refuse")
	answer(0)
	Label("fits")
}

func answer(ok U8) {
	r := GP8()
	MOVB(ok, r)
	Store(r, Return("ok"))
	RET()
}

// block writes one compression, for HMAC's key blocks and for long messages.
func (f File) block(name string, begin func() Core) {
	TEXT("block"+name, NOSPLIT, "func(state *[8]uint32, block *[64]byte)")
	core := begin()
	block, _ := core.Words()
	core.LoadState(emit.Pointer("state"))
	f.loadBlock(emit.Pointer("block"), block)
	core.Compress()
	core.StoreState(emit.Pointer("state"))
	core.Wipe()
	RET()
}

func (f File) loadBlock(from Mem, block []Op) {
	for i, words := range block {
		VMOVDQU(from.Offset(16*i), words)
		VPSHUFB(f.byteSwap, words, words)
	}
}
