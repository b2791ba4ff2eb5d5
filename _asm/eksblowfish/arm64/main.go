// Command arm64 generates the arm64 assembly of internal/crypto/eksblowfish.
//
// A load can add an index or an offset to its base, but not both. So each lane has a
// base for three of its boxes, where compiled Go spends an addition on every load.
package main

import (
	"fmt"

	"github.com/hotpath/hotpath/_asm/a64"
)

//go:generate go run . -out ../../../internal/crypto/eksblowfish/expand_arm64.s

// The layout of eksblowfish.boxes, in bytes.
const (
	rounds      = 16
	subkeysSize = 4 * (rounds + 2)
	boxSize     = 4 * 256
	stateSize   = subkeysSize + 4*boxSize
)

func main() {
	a64.File(func() {
		for lanes := 1; lanes <= 4; lanes++ {
			generate(lanes)
		}
	})
}

var (
	general = a64.General()
	// position is where the next block goes, counted from the first box.
	position = general[0]
	// No lane keeps anything in these from one of its rounds to the next.
	scratch = general[1:6]
)

type lane struct {
	boxes       []a64.R
	left, right a64.R
}

func (l lane) subkey(i int) string { return l.boxes[0].At(4*i - subkeysSize) }

func generate(count int) {
	a64.Func(fmt.Sprintf("expandScalarx%d", count), 0, "states")
	a64.Params(position)
	var lanes []lane
	secrets := append([]a64.R{}, scratch...)
	for i := range count {
		r := general[6+5*i:]
		l := lane{r[:3], r[3], r[4]}
		for box, base := range l.boxes {
			switch {
			case box > 0:
				a64.Op("ADD", boxSize, l.boxes[box-1], base)
			case i > 0:
				a64.Op("ADD", stateSize-2*boxSize, lanes[i-1].boxes[2], base)
			default:
				a64.Op("ADD", subkeysSize, position, base)
			}
		}
		a64.Op("MOVWU", l.subkey(0), l.left)
		a64.Op("MOVD", "ZR", l.right)
		lanes, secrets = append(lanes, l), append(secrets, l.left, l.right)
	}
	a64.Op("MOVD", -subkeysSize, position)

	a64.Label("encrypt")
	for round := range rounds {
		for _, l := range lanes {
			if round%2 == 0 {
				l.round(1+round, l.left, l.right)
			} else {
				l.round(1+round, l.right, l.left)
			}
		}
	}
	for _, l := range lanes {
		newLeft, at, first := scratch[0], scratch[1], scratch[2]
		a64.Op("MOVWU", l.subkey(rounds+1), newLeft)
		a64.Op("EORW", l.right, newLeft)
		a64.Op("ADD", position, l.boxes[0], at)
		a64.Op("STPW", a64.Pair(newLeft, l.left), at.At(0))
		a64.Op("MOVD", l.left, l.right)
		a64.Op("MOVWU", l.subkey(0), first)
		a64.Op("EORW", first, newLeft, l.left)
	}
	a64.Op("ADD", 8, position)
	a64.Op("CMP", 4*boxSize, position)
	a64.Op("BNE", "encrypt")
	a64.WipeAndReturn(secrets...)
}

// round XORs a subkey and Blowfish's F of input into other.
func (l lane) round(subkey int, input, other a64.R) {
	words, key := scratch[:4], scratch[4]
	for box, word := range words[:3] {
		a64.Op("UBFXW", 24-8*box, input, 8, word)
		a64.Op("MOVWU", fmt.Sprintf("(%s)(%s<<2)", l.boxes[box], word), word)
	}
	a64.Op("ADD", fmt.Sprintf("%s.UXTB<<2", input), l.boxes[2], words[3])
	a64.Op("MOVWU", words[3].At(boxSize), words[3])
	a64.Op("MOVWU", l.subkey(subkey), key)
	a64.Op("EORW", key, other)
	a64.Op("ADDW", words[1], words[0])
	a64.Op("EORW", words[2], words[0])
	a64.Op("ADDW", words[3], words[0])
	a64.Op("EORW", words[0], other)
}
