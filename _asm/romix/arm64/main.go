// Command arm64 generates the arm64 assembly of internal/crypto/romix.
//
// A step of Salsa20 takes two cycles in general registers, where a rotation is
// free, and eight in NEON. So the first lane of every kernel is scalar, and the
// others run beside it on the vector units.
package main

import (
	"fmt"

	"github.com/hotpath/hotpath/_asm/a64"
	"github.com/hotpath/hotpath/_asm/emit"
)

//go:generate go run . -out ../../../internal/crypto/romix/blockmix_arm64.s

func main() {
	a64.File(func() {
		generate("blockMixScalarx1", 1, false)
		for lanes := 3; lanes <= 6; lanes++ {
			generate(fmt.Sprintf("blockMixNEONx%d", lanes), lanes, false)
			generate(fmt.Sprintf("blockMixSHA3x%d", lanes), lanes, true)
		}
	})
}

// The fields of romix.operands, each a pointer.
const (
	outField = iota
	inField
	maskField
	fields
)

const blockSize = 64

// rotations are those of a quarter round's four steps (RFC 7914, 3).
var rotations = [4]int{7, 9, 13, 18}

var (
	general  = a64.General()
	operands = general[0]
	// Offsets into each lane's operands. Even blocks go to the first half of the
	// output and odd ones to the second, so out and otherOut change places.
	in, last, out, otherOut = general[1], general[2], general[3], general[4]
	// No vector lane keeps anything in pointer from one of its steps to the next.
	pointer = general[5]
	// The rest are the scalar lane's.
	scratch, scalarState = general[6:10], general[10:]
)

// address points r at a lane's operand, at an offset.
func address(lane, field int, offset, r a64.R) {
	a64.Op("MOVD", operands.At(8*(fields*lane+field)), r)
	a64.Op("ADD", offset, r)
}

// saved is where in the frame a lane keeps a block's input, for the final addition.
func saved(lane int) int { return a64.FrameStart + blockSize*lane }

// generate writes one BlockMix in every lane (RFC 7914, 4).
func generate(name string, lanes int, hasEOR3 bool) {
	a64.Func(name, blockSize*lanes, "lanes", "r")
	a64.Params(operands, otherOut)
	a64.Op("LSL", 6, otherOut)
	a64.Op("ADD", otherOut, otherOut, last)
	a64.Op("SUB", blockSize, last)
	a64.Op("MOVD", "ZR", in)
	a64.Op("MOVD", "ZR", out)

	// The mask is a random row of a table that no cache holds. A core can wait for
	// about twenty lines at once.
	blocksAhead := min(max(20/lanes, 3), 15)
	for lane := range lanes {
		prefetch(lane, last, 1)
	}
	for lane := range lanes {
		prefetch(lane, in, blocksAhead)
	}
	startScalar()
	vectors := startVectorLanes(lanes, hasEOR3)

	a64.Label("block")
	ahead := scratch[0]
	a64.Op("ADD", blockSize*blocksAhead, in, ahead)
	a64.Op("CMP", last, ahead)
	a64.Op("CSEL", "HI", last, ahead, ahead)
	for lane := range lanes {
		prefetch(lane, ahead, 1)
	}
	emit.Interleave(vectorBlock(vectors), scalarBlock())
	a64.Op("ADD", blockSize, out, pointer)
	a64.Op("MOVD", otherOut, out)
	a64.Op("MOVD", pointer, otherOut)
	a64.Op("ADD", blockSize, in)
	a64.Op("CMP", last, in)
	a64.Op("BLS", "block")

	a64.Comment("Wipe the frame.")
	for lane := range lanes {
		if lane == 0 || vectors[lane-1].usesFrame() {
			a64.WipeMemory(a64.SP, saved(lane), blockSize)
		}
	}
	a64.WipeAndReturn(general[6:]...)
}

func prefetch(lane int, offset a64.R, blocks int) {
	address(lane, maskField, offset, pointer)
	for i := range blocks {
		a64.Op("PRFM", pointer.At(blockSize*i), "PLDL1KEEP")
	}
}
