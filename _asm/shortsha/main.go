// Command shortsha generates the SHA-NI kernel of internal/crypto/shortsha. Its other
// x86-64 kernels share their rounds with PBKDF2, and come from pbkdf2sha/sha2.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/emit"
	"github.com/hotpath/hotpath/_asm/message"
)

//go:generate go run . -out ../../internal/crypto/shortsha/shani_amd64.s

func main() {
	emit.File(func() {
		core := shaNI{emit.Words("rounds", emit.SHA256Rounds()...)}
		message.NewFile().Kernel("SHA2", func() message.Core { return core })
	})
}

// SHA256RNDS2 takes its message words from X0, and the state as two halves.
var (
	block                = []Op{X1, X2, X3, X4}
	abef, cdgh           = X5, X6
	abefStart, cdghStart = X7, X8
	spare                = X9
)

type shaNI struct{ rounds Mem }

func (shaNI) Words() ([]Op, Op) { return block, X0 }

func (shaNI) LoadState(from Mem) {
	VMOVDQU(from, abef)
	VMOVDQU(from.Offset(16), cdgh)
}

func (shaNI) StoreState(to Mem) {
	VMOVDQU(abef, to)
	VMOVDQU(cdgh, to.Offset(16))
}

func (c shaNI) Compress(...Register) {
	VMOVDQA(abef, abefStart)
	VMOVDQA(cdgh, cdghStart)
	for group := range 16 {
		words := func(ahead int) Op { return block[(group+ahead)%4] }
		VPADDD(c.rounds.Offset(16*group), words(0), X0)
		SHA256RNDS2(X0, abef, cdgh)
		VPSHUFD(U8(0x0e), X0, X0)
		SHA256RNDS2(X0, cdgh, abef)
		if group < 12 {
			SHA256MSG1(words(1), words(0))
			VPALIGNR(U8(4), words(2), words(3), spare)
			VPADDD(spare, words(0), words(0))
			SHA256MSG2(words(3), words(0))
		}
	}
	VPADDD(abefStart, abef, abef)
	VPADDD(cdghStart, cdgh, cdgh)
}

func (shaNI) DigestToBlock() {
	VSHUFPS(U8(0xbb), cdgh, abef, block[0])
	VSHUFPS(U8(0x11), cdgh, abef, block[1])
}

func (shaNI) Wipe() {
	for _, r := range append([]Op{X0, abef, cdgh, abefStart, cdghStart, spare}, block...) {
		VPXOR(r, r, r)
	}
}
