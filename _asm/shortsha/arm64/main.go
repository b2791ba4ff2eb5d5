// Command arm64 generates the arm64 assembly of internal/crypto/shortsha.
package main

import (
	"github.com/hotpath/hotpath/_asm/a64"
	"github.com/hotpath/hotpath/_asm/emit"
)

//go:generate go run . -out ../../../internal/crypto/shortsha/sha2_arm64.s

func main() {
	a64.File(func() {
		constants := a64.Words("constants", append(emit.SHA256Rounds(),
			0x03020100, 0x07060504, 0x0b0a0908, 0x0f0e0d0c,
			0x80, 0, 0, 0,
			1<<31, 0, 0, 0, 0, 0, 0, 8*(blockSize+32))...)
		generateHash(constants)
		generateBlock(constants)
	})
}

// Offsets in the table of constants, which starts with those of the rounds.
const (
	byteIndices  = 4 * 64
	marker       = byteIndices + a64.VectorSize // the first byte of padding
	outerPadding = marker + a64.VectorSize      // message words 8 to 15 of HMAC's outer hash
)

const (
	blockSize = 64
	// These bound the time of a call. The standard library is as fast on longer messages.
	maxBytes = 1024
	maxParts = 1024
)

const (
	sum    a64.R = "R0"
	start  a64.R = "R1"
	outer  a64.R = "R2"
	parts  a64.R = "R3"
	count  a64.R = "R4"
	stride a64.R = "R5"
	table  a64.R = "R6"
	buffer a64.R = "R7"
	length a64.R = "R8" // gathered so far
	text   a64.R = "R9"
	n      a64.R = "R10"
	out    a64.R = "R11"
	end    a64.R = "R12"
	spare  a64.R = "R13"
	left   a64.R = "R14" // of the current part
	stage  a64.R = "R15"
)

var message, state, before = a64.Vectors(0, 4), a64.Vectors(4, 2), a64.Vectors(6, 2)

const wk, oldABCD a64.V = 8, 9

// The values of stage, which says what follows a compression.
const (
	moreParts = iota
	onlyLength
	nothing
)

// generateHash writes SHA-256 or, if outer is not nil, HMAC-SHA256 from the
// states after its two key blocks. A block that lies within one part is read in
// place. Any other is joined in the frame, which is zero between blocks.
func generateHash(constants string) {
	a64.Func("hashMessageSHA2", blockSize, "sum", "start", "outer", "parts", "count", "stride", "ok")
	a64.Params(sum, start, outer, parts, count, stride)
	refuseLong()
	a64.Op("MOVD", constants, table)
	a64.Op("ADD", a64.FrameStart, a64.SP, buffer)
	a64.Op("MOVD", moreParts, stage)
	a64.Load(start, 0, state...)
	a64.WipeMemory(buffer, 0, blockSize)
	gather()

	a64.Comment("Pad the message (FIPS 180-4, 5.1.1).")
	appendMarker()
	a64.Op("MOVD", onlyLength, stage)
	a64.Op("AND", blockSize-1, length, spare)
	a64.Op("CMP", blockSize-8, spare)
	a64.Op("BHS", "joined")
	a64.Label("length")
	a64.Op("MOVD", nothing, stage)
	a64.Comment("An HMAC has already hashed one block.")
	a64.Op("ADD", blockSize, length, spare)
	a64.Op("CMP", 0, outer)
	a64.Op("CSEL", "EQ", length, spare, length)
	a64.Op("LSL", 3, length)
	a64.Op("REV", length, length)
	a64.Load(buffer, 0, message...)
	a64.Op("VMOV", length, message[3].Whole()+".D[1]")
	a64.Op("B", "wipe")

	a64.Label("joined")
	a64.Load(buffer, 0, message...)
	a64.Label("wipe")
	a64.WipeMemory(buffer, 0, blockSize)
	a64.Label("loaded")
	swapBytes(message)
	a64.Label("compress")
	compress()
	a64.Op("CBZ", stage, "part")
	a64.Op("CMP", onlyLength, stage)
	a64.Op("BEQ", "length")

	a64.Op("CBZ", outer, "done")
	for i, half := range state {
		a64.B16("VMOV", half, message[i])
	}
	a64.Load(table, outerPadding, message[2:]...)
	a64.Load(outer, 0, state...)
	a64.Op("MOVD", "ZR", outer)
	a64.Op("B", "compress")

	a64.Label("done")
	swapBytes(state)
	a64.Store(sum, 0, state...)
	a64.Op("MOVD", 1, spare)
	a64.Op("MOVB", spare, a64.Param("ok"))
	a64.WipeAndReturn()
}

// refuseLong returns false unless the message is within the limits. It leaves left zero.
func refuseLong() {
	header, room := text, length
	a64.Op("CMP", maxParts, count)
	a64.Op("BHI", "refuse")
	a64.Op("MOVD", parts, header)
	a64.Op("MOVD", count, left)
	a64.Op("MOVD", maxBytes, room)
	a64.Label("measure")
	a64.Op("CBZ", left, "fits")
	a64.Op("MOVD", header.At(8), n)
	a64.Op("ADD", stride, header)
	a64.Op("SUB", 1, left)
	a64.Op("SUBS", n, room)
	a64.Op("BHS", "measure")
	a64.Label("refuse")
	a64.Op("MOVB", "ZR", a64.Param("ok"))
	a64.Op("RET")
	a64.Label("fits")
}

// generateBlock writes one compression, for HMAC's key blocks.
func generateBlock(constants string) {
	a64.Func("blockSHA2", 0, "s", "block")
	a64.Params(start, buffer)
	a64.Op("MOVD", constants, table)
	a64.Load(start, 0, state...)
	a64.Load(buffer, 0, message...)
	swapBytes(message)
	compress()
	a64.Store(start, 0, state...)
	a64.WipeAndReturn()
}

func swapBytes(registers []a64.V) {
	for _, words := range registers {
		a64.B16("VREV32", words, words)
	}
}

func compress() {
	for i, half := range state {
		a64.B16("VMOV", half, before[i])
	}
	for group := range 16 {
		w := func(i int) a64.V { return message[(group+i)%4] }
		a64.Load(table, a64.VectorSize*group, wk)
		a64.S4("VADD", w(0), wk, wk)
		old := before[0]
		if group > 0 {
			old = oldABCD
			a64.B16("VMOV", state[0], old)
		}
		a64.SHA256Rounds(wk, old, state[0], state[1])
		if group < 12 {
			a64.S4("SHA256SU0", w(1), w(0))
			a64.S4("SHA256SU1", w(3), w(2), w(0))
		}
	}
	for i, half := range state {
		a64.S4("VADD", before[i], half, half)
	}
}
