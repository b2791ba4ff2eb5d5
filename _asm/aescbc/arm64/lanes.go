package main

import (
	"fmt"

	"github.com/hotpath/hotpath/_asm/a64"
)

// Offsets of the fields of aescbc.operands.
const (
	operandEnc = 8 * iota
	operandIV
	operandDst
	operandSrc
	operandsSize
)

// The parameter sizes has each lane's number of rounds in four bits, and mixedBit
// set if they are not all the same.
const (
	bitsPerLane = 4
	mixedBit    = 0
)

type lane struct {
	enc, dst, src a64.R
	state         a64.V
	// pinned has the round keys that stay in registers, by slot. The others are
	// read from the key's own schedule for each block.
	pinned map[int]a64.V
}

const loadedKey, plaintext a64.V = 30, 31

func (l *lane) key(slot int) a64.V {
	if v, ok := l.pinned[slot]; ok {
		return v
	}
	a64.Load(l.enc, blockSize*slot, loadedKey)
	return loadedKey
}

func (l *lane) round(slot int) { encryptRound(slot, l.key(slot), l.state) }

// generateLanes writes a kernel that advances every lane by n bytes. It reads a
// block of each lane before it writes any, so a lane may repeat another, even in place.
func generateLanes(count int) {
	a64.Func(fmt.Sprintf("encryptLanesAESx%d", count), 0, "lanes", "sizes", "n")
	r := a64.General()
	sizes, n := r[0], r[1]
	// Eight lanes need every register, so these two have other uses outside the loop.
	operands, iv := sizes, n

	a64.Op("MOVD", a64.Param("lanes"), operands)
	lanes := make([]*lane, count)
	for i := range lanes {
		l := &lane{r[2+3*i], r[3+3*i], r[4+3*i], a64.V(i), map[int]a64.V{}}
		a64.Op("LDP", operands.At(operandsSize*i+operandEnc), a64.Pair(l.enc, iv))
		a64.Op("LDP", operands.At(operandsSize*i+operandDst), a64.Pair(l.dst, l.src))
		a64.Load(iv, 0, l.state)
		lanes[i] = l
	}
	pinKeys(lanes)
	a64.Op("MOVD", a64.Param("sizes"), sizes)
	a64.Op("MOVD", a64.Param("n"), n)
	round := func(slot int) {
		for _, l := range lanes {
			l.round(slot)
		}
	}

	a64.Label("block")
	for _, l := range lanes {
		a64.Op("FMOVQ.P", l.src.At(blockSize), plaintext.F())
		a64.B16("VEOR", l.key(0), plaintext, plaintext)
		encryptRound(0, plaintext, l.state)
	}
	a64.Op("TBNZ", mixedBit, sizes, "mixed")
	earlyRounds(sizes, 0, "all", round)
	for slot := firstSlot128; slot < lastSlot; slot++ {
		round(slot)
	}
	for _, l := range lanes {
		a64.B16("VEOR", l.key(lastSlot), l.state, l.state)
		a64.Op("FMOVQ.P", l.state.F(), l.dst.At(blockSize))
	}
	a64.Op("SUB", blockSize, n)
	a64.Op("CBNZ", n, "block")

	a64.Op("MOVD", a64.Param("lanes"), operands)
	for i, l := range lanes {
		a64.Op("MOVD", operands.At(operandsSize*i+operandIV), iv)
		a64.Store(iv, 0, l.state)
	}
	a64.WipeAndReturn()

	a64.Label("mixed")
	for i, l := range lanes {
		earlyRounds(sizes, bitsPerLane*i, fmt.Sprint("lane", i), l.round)
	}
	a64.Op("B", "allKey128")
}

// pinKeys fills the spare registers with round keys that every key size has.
func pinKeys(lanes []*lane) {
	next := a64.V(len(lanes))
	for _, slot := range []int{0, 14, 9, 7, 11, 5, 13, 6, 8, 10, 12} {
		for _, l := range lanes {
			if next == loadedKey {
				return
			}
			a64.Load(l.enc, blockSize*slot, next)
			l.pinned[slot] = next
			next++
		}
	}
}

// generatePrefetch covers a key's encryption schedule and the start of each buffer.
func generatePrefetch() {
	a64.Func("prefetch", 0, "later", "key", "dst", "src")
	r := a64.General()[:4]
	a64.Params(r...)
	for i, cacheLines := range []int{1, 4, 3, 3} {
		for at := range cacheLines {
			a64.Op("PRFM", r[i].At(64*at), []string{"PLDL1KEEP", "PLDL1KEEP", "PSTL1KEEP", "PLDL1KEEP"}[i])
		}
	}
	a64.Op("RET")
}
