package inflate

import (
	"math/bits"
	"sync"
)

const (
	endOfBlock      = 256
	literalSymbols  = 286
	distanceSymbols = 30
	// DEFLATE allows 15 bits. With 12, one look-up decodes any symbol, and only a symbol
	// that is rarer than one in several thousand gets a longer code.
	maxCodeLength = 12
)

// A code is a canonical Huffman code (RFC 1951, 3.2.2), as the symbols of each length.
type code struct {
	count   [16]uint16
	symbols [16][512]uint16
}

func (c *code) reset() { clear(c.count[:]) }

// add must be called in order of symbol. Length 0 marks a symbol that is not used.
func (c *code) add(symbol, length uint) {
	c.symbols[length%16][c.count[length%16]%512] = uint16(symbol) //nolint:gosec // It is below 320.
	c.count[length%16]++
}

// An entry is a symbol and the length of its code. The length has the six bits that
// a shift instruction reads, so that it needs no mask.
type entry uint16

const noSymbol entry = 511 << 6

func (e entry) symbol() uint { return uint(e >> 6) }
func (e entry) length() uint { return uint(e & 63) }

// A table maps the next bits of input to an entry. It is only as large as its longest code needs.
type table struct {
	mask    uint64
	entries [1 << maxCodeLength]entry
}

func (t *table) lookUp(next uint64) entry { return t.entries[next&t.mask%(1<<maxCodeLength)] }

// build reports false if c has too many codes of some length, too few to be complete, or one that is too long.
func (t *table) build(c *code) bool {
	longest := len(c.count) - 1
	for longest > 0 && c.count[longest] == 0 {
		longest--
	}
	if longest > maxCodeLength {
		return false
	}
	t.entries[0], t.mask = noSymbol, 1<<longest-1
	var next uint16
	for length := 1; length <= longest; length++ {
		// Doubling the table repeats every shorter code for both values of the new bit.
		half := 1 << (length - 1)
		copy(t.entries[half:], t.entries[:half])
		next *= 2
		if int(next+c.count[length]) > 2*half {
			return false
		}
		for _, symbol := range c.symbols[length][:c.count[length]] {
			t.entries[bits.Reverse16(next<<(16-length))%(1<<maxCodeLength)] = entry(symbol)<<6 | entry(length)
			next++
		}
	}
	// A block with few matches may have one distance code, or none.
	return next == 1<<longest || longest <= 1
}

type fixedTables struct{ literals, distances table }

// fixed returns the tables of RFC 1951, 3.2.6.
var fixed = sync.OnceValue(func() *fixedTables {
	var literals, distances code
	for symbol := range uint(288) {
		switch {
		case symbol < 144 || symbol >= 280:
			literals.add(symbol, 8)
		case symbol < 256:
			literals.add(symbol, 9)
		default:
			literals.add(symbol, 7)
		}
	}
	for symbol := range uint(32) {
		distances.add(symbol, 5)
	}
	t := new(fixedTables)
	t.literals.build(&literals)
	t.distances.build(&distances)
	return t
})
