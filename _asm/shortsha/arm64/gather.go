package main

import (
	"fmt"

	"github.com/hotpath/hotpath/_asm/a64"
)

// The parts are shifted into place in registers, and stored as whole aligned
// vectors, because a load that spans several recent stores has to wait for them.
// VTBL does the shifts: an index outside 0 to 15 selects zero.
const (
	pending a64.V = oldABCD + 1 + iota // the vector that is partly filled
	chunk
	other
	indices // 0 to 15
	up      // moves a chunk up to the end of what pending holds
	over    // selects the part of a chunk that does not fit there
	shift
	sixteen
)

// shifting makes the indices that move a vector's bytes up by a number of places,
// or down if that is negative.
func shifting(places a64.R, to a64.V) {
	a64.B16("VDUP", places, to)
	a64.B16("VSUB", to, indices, to)
}

func moveBytes(by, from, to a64.V) { a64.B16("VTBL", by, []a64.V{from}, to) }

// locate sets out and up for the vector that is partly filled.
func locate() {
	a64.Op("AND", blockSize-16, length, out)
	a64.Op("ADD", buffer, out)
	a64.Op("AND", 15, length, spare)
	shifting(spare, up)
}

// gather takes count string or slice headers, stride bytes apart, in pieces that
// end no later than the block does. It reads no byte outside them. With a full block
// it jumps to "joined" or "loaded", and expects to be resumed at "part".
func gather() {
	a64.Load(table, byteIndices, indices)
	a64.B16("VMOVI", 16, sixteen)
	a64.B16("VMOVI", 0, pending)
	a64.Op("MOVD", "ZR", length)

	a64.Label("part")
	a64.Op("CBNZ", left, "piece")
	a64.Op("CBZ", count, "gathered")
	a64.Op("SUB", 1, count)
	a64.Op("LDP", parts.At(0), a64.Pair(end, left))
	a64.Op("ADD", stride, parts)
	a64.Op("B", "part")

	a64.Label("piece")
	a64.Op("ORR", -blockSize, length, n)
	a64.Op("NEG", n, n)
	a64.Op("CMP", n, left)
	a64.Op("CSEL", "LO", left, n, n)
	a64.Op("SUB", n, left)
	a64.Op("MOVD", end, text)
	a64.Op("ADD", n, end)
	a64.Op("CMP", blockSize, n)
	a64.Op("BNE", "partial")
	a64.Load(text, 0, message...)
	a64.Op("ADD", n, length)
	a64.Op("B", "loaded")

	a64.Label("partial")
	locate()
	a64.Op("ADD", n, length)
	a64.B16("VADD", sixteen, up, over)
	a64.Op("CMP", 16, n)
	a64.Op("BHS", "whole")

	a64.Comment("A short piece is two loads that overlap.")
	for bit := 3; bit > 0; bit-- {
		width, narrower := 1<<bit, fmt.Sprint("under", 1<<bit)
		a64.Op("TBZ", bit, n, narrower)
		load(width, text.At(0), chunk)
		load(width, end.At(-width), other)
		a64.Op("SUB", width, n, spare)
		shifting(spare, shift)
		moveBytes(shift, other, other)
		a64.B16("VORR", other, chunk, chunk)
		a64.Op("B", "last")
		a64.Label(narrower)
	}
	load(1, text.At(0), chunk)
	a64.Op("B", "last")

	a64.Label("whole")
	a64.Op("FMOVQ.P", text.At(16), chunk.F())
	join()
	flush()
	a64.Op("SUB", 16, n)
	a64.Op("CMP", 16, n)
	a64.Op("BHS", "whole")
	a64.Op("CBZ", n, "taken")
	a64.Comment("The rest of a long piece is the top of its last 16 bytes.")
	a64.Load(end, -16, chunk)
	a64.Op("SUB", 16, n, spare)
	shifting(spare, shift)
	moveBytes(shift, chunk, chunk)

	a64.Label("last")
	join()
	a64.Comment("The vector is full if these n bytes carried out of the length's low bits.")
	a64.Op("AND", 15, length, spare)
	a64.Op("CMP", n, spare)
	a64.Op("BHS", "part")
	flush()
	a64.Label("taken")
	a64.Op("TST", blockSize-1, length)
	a64.Op("BNE", "part")
	a64.Op("B", "joined")
	a64.Label("gathered")
}

// join adds as much of chunk to pending as fits.
func join() {
	moveBytes(up, chunk, other)
	a64.B16("VORR", other, pending, pending)
}

// flush stores pending, which is full, and starts the next with the rest of chunk.
func flush() {
	a64.Op("FMOVQ.P", pending.F(), out.At(16))
	moveBytes(over, chunk, pending)
}

// load zero-extends so many bytes into a vector.
func load(width int, from string, to a64.V) {
	if width >= 4 {
		a64.Op(map[int]string{4: "FMOVS", 8: "FMOVD"}[width], from, to.F())
		return
	}
	a64.Op(map[int]string{1: "MOVBU", 2: "MOVHU"}[width], from, spare)
	a64.Op("FMOVD", spare, to.F())
}

// appendMarker stores what is pending, and the first byte of padding.
func appendMarker() {
	locate()
	a64.Load(table, marker, chunk)
	join()
	a64.Store(out, 0, pending)
}
