package message

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A gathering joins the parts of a message in the frame. It shifts them into
// place in registers and stores only whole aligned vectors. A load that spanned
// several smaller stores would wait for them to reach the cache, which they do
// only once everything before them, such as the previous hash, has finished.
type gathering struct {
	constants
	buffer Mem
	length Register // gathered so far
	shifts Mem      // the address of constants.shift
}

// gather reads count string or slice headers, stride bytes apart.
func gather(c constants, parts Mem, count, stride Register) *gathering {
	g := &gathering{c, Mem{Base: GP64()}, GP64(), Mem{Base: GP64()}}
	LEAQ(AllocLocal(16+maxBytes+2*blockSize).Offset(15), g.buffer.Base)
	ANDQ(I8(-16), g.buffer.Base)
	LEAQ(c.shift, g.shifts.Base)
	XORQ(g.length, g.length)
	VPXOR(X0, X0, X0)
	VMOVDQA(X0, g.buffer)

	Label("part")
	SUBQ(U8(1), count)
	JB(LabelRef("gathered"))
	text, n := Mem{Base: GP64()}, GP64()
	MOVQ(parts, text.Base)
	MOVQ(parts.Offset(8), n)
	ADDQ(stride, parts.Base)
	g.add(text, n)
	JMP(LabelRef("part"))
	Label("gathered")
	return g
}

// position returns the vector that is partly filled, and minus its fill.
func (g *gathering) position() (vector Mem, minusFill Register) {
	vector, minusFill = Mem{Base: GP64()}, GP64()
	MOVQ(g.length, vector.Base)
	ANDQ(I8(-16), vector.Base)
	MOVQ(vector.Base, minusFill)
	SUBQ(g.length, minusFill)
	ADDQ(g.buffer.Base, vector.Base)
	return vector, minusFill
}

// add appends n bytes, and reads none outside them.
func (g *gathering) add(text Mem, n Register) {
	pending, chunk, other, up, over := X0, X1, X2, X3, X4
	out, minusFill := g.position()
	ADDQ(n, g.length)
	VMOVDQA(out, pending)
	VMOVDQU(g.shifts.Idx(minusFill, 1), up)
	VMOVDQU(g.shifts.Idx(minusFill, 1).Offset(16), over)
	put := func() {
		VPSHUFB(up, chunk, other)
		VPOR(other, pending, pending)
		VMOVDQA(pending, out)
		VPSHUFB(over, chunk, pending)
	}

	CMPQ(n, U8(16))
	JAE(LabelRef("whole"))
	Comment("A short part is two loads that overlap.")
	for _, width := range []int{8, 4, 2, 1} {
		narrower, gap := fmt.Sprintf("under%d", width), GP64()
		MOVQ(U32(width), gap) //nolint:gosec // At most 8.
		SUBQ(n, gap)
		JG(LabelRef(narrower))
		load(width, text, chunk)
		load(width, text.Idx(n, 1).Offset(-width), other)
		VPSHUFB(g.shifts.Idx(gap, 1), other, other)
		VPOR(other, chunk, chunk)
		JMP(LabelRef("last"))
		Label(narrower)
	}
	JMP(LabelRef("part"))

	Label("whole")
	VMOVDQU(text, chunk)
	put()
	ADDQ(U8(16), text.Base)
	ADDQ(U8(16), out.Base)
	SUBQ(U8(16), n)
	CMPQ(n, U8(16))
	JAE(LabelRef("whole"))
	Comment("The rest of a long part is the top of its last 16 bytes.")
	VMOVDQU(text.Idx(n, 1).Offset(-16), chunk)
	NEGQ(n)
	VPSHUFB(g.shifts.Idx(n, 1).Offset(16), chunk, chunk)

	Label("last")
	put()
	VMOVDQA(pending, out.Offset(16))
}

// load zero-extends so many bytes into a vector.
func load(width int, from Mem, to VecPhysical) {
	switch width {
	case 8:
		VMOVQ(from, to)
	case 4:
		VMOVD(from, to)
	case 2:
		VPXOR(to, to, to)
		VPINSRW(U8(0), from, to, to)
	default:
		VPXOR(to, to, to)
		VPINSRB(U8(0), from, to, to)
	}
}

// pad ends a message that follows so many bytes already hashed (FIPS 180-4,
// 5.1.1), and returns the address after its last block.
func (g *gathering) pad(before Register) Register {
	out, minusFill := g.position()
	marker := Mem{Base: GP64()}
	LEAQ(g.marker, marker.Base)
	VMOVDQA(out, X0)
	VPOR(marker.Idx(minusFill, 1), X0, X0)
	VMOVDQA(X0, out)
	VPXOR(X0, X0, X0)
	for at := 16; at <= blockSize; at += 16 {
		VMOVDQA(X0, out.Offset(at))
	}

	end, bits := Mem{Base: GP64()}, GP64()
	LEAQ(Mem{Base: g.length, Disp: 8 + blockSize}, end.Base)
	ANDQ(I8(-blockSize), end.Base)
	ADDQ(g.buffer.Base, end.Base)
	LEAQ(Mem{Base: g.length}.Idx(before, 1), bits)
	SHLQ(U8(3), bits)
	BSWAPQ(bits)
	VMOVQ(end.Offset(-16), X0)
	VPINSRQ(U8(1), bits, X0, X0)
	VMOVDQA(X0, end.Offset(-16))
	return end.Base
}
