// Command romix generates the assembly of internal/crypto/romix.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/emit"
)

//go:generate go run . -out ../../internal/crypto/romix/blockmix_amd64.s

// The fields of salsa.operands, each a pointer.
const (
	outField = iota
	inField
	maskField
	fields
)

const blockSize = 64

func main() {
	emit.File(func() {
		generateWipe()
		generateScalar()
		generateSSE2()
		generateAVX2(2)
		generateAVX2(4)
		generateAVX2(6)
		for _, lanes := range []int{1, 2, 4, 6, 8} {
			generateAVX512(lanes)
		}
	})
}

// A loop walks the 2r blocks of one BlockMix in every lane (RFC 7914, 4).
type loop struct {
	operands Mem
	lanes    int
	// Offsets into each lane's operands. Even blocks go to the first half of the
	// output and odd ones to the second, so out and otherOut change places.
	in, last, out, otherOut Register
}

func newLoop(lanes int) *loop {
	l := &loop{emit.Pointer("lanes"), lanes, GP64(), GP64(), GP64(), GP64()}
	SHLQ(U8(6), Load(Param("r"), l.otherOut))
	LEAQ(Mem{Base: l.otherOut, Index: l.otherOut, Scale: 1, Disp: -blockSize}, l.last)
	XORQ(l.in, l.in)
	XORQ(l.out, l.out)
	return l
}

// block is a lane's operand at an offset. Its pointer is loaded at each use,
// since the general registers cannot hold them all and their ports are idle.
func (l *loop) block(lane, field int, offset Register) Mem {
	pointer := GP64()
	MOVQ(l.operands.Offset(8*(fields*lane+field)), pointer)
	return Mem{Base: pointer, Index: offset, Scale: 1}
}

// prefetchBlocks is how far ahead of its use a block of the mask is fetched. With
// more than about twenty on their way, they hold up the first that is needed.
func prefetchBlocks(lanes int) int { return min(max(20/lanes, 3), 15) }

// run emits the loop. The mask is a random row of a table that no cache holds.
func (l *loop) run(first, each func()) {
	for lane := range l.lanes {
		PREFETCHT0(l.block(lane, maskField, l.last))
	}
	for i := range prefetchBlocks(l.lanes) {
		for lane := range l.lanes {
			PREFETCHT0(l.block(lane, maskField, l.in).Offset(blockSize * i))
		}
	}
	first()
	Label("block")
	ahead := GP64()
	LEAQ(Mem{Base: l.in, Disp: blockSize * prefetchBlocks(l.lanes)}, ahead)
	CMPQ(ahead, l.last)
	CMOVQHI(l.last, ahead)
	for lane := range l.lanes {
		PREFETCHT0(l.block(lane, maskField, ahead))
	}
	each()
	ADDQ(U8(blockSize), l.out)
	XCHGQ(l.out, l.otherOut)
	ADDQ(U8(blockSize), l.in)
	CMPQ(l.in, l.last)
	JLS(LabelRef("block"))
}

// eightRounds is Salsa20/8 without its final addition. With a diagonal of the
// matrix in each of four registers, one step does a part of all four quarter
// rounds, and three shuffles turn columns into rows.
func eightRounds[Row any](rows [4]Row, step func(dst, x, y Row, rotation U8), shuffle func(order U8, row Row)) {
	a, b, c, d := rows[0], rows[1], rows[2], rows[3]
	for range 8 {
		step(b, a, d, 7)
		step(c, b, a, 9)
		step(d, c, b, 13)
		shuffle(0x93, b)
		step(a, d, c, 18)
		shuffle(0x4e, c)
		shuffle(0x39, d)
		b, d = d, b
	}
}
