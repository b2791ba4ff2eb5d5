// Package inflate decompresses short zlib messages (RFC 1950 and 1951), such as
// cookies. On those, compress/zlib spends most of its time preparing a 32 KiB window
// and reading single bytes through an interface.
//
// compress/zlib is the specification, and what callers use when this package declines.
package inflate

import (
	"encoding/binary"
	"hash/adler32"
)

// The most that a Decoder takes and returns, in bytes.
const (
	MaxInput  = 4096
	MaxOutput = 8192
)

// A Decoder is the memory for one message at a time. Its zero value is ready to use.
type Decoder struct {
	// The input is followed by spare bytes, so that a read of eight is always in range.
	// What they hold does not matter, as a message that reaches them is declined.
	in  [2*MaxInput + 8]byte
	out [MaxOutput]byte

	end     uint // of the compressed blocks, in bits
	pos     uint // the next bit to read
	written int

	literals, distances, lengths table
	codes                        [2]code
}

// Zlib returns the contents of message, which are valid until the next call. It reports
// false if message is damaged, is followed by other bytes, is past the limits above, or uses
// a Huffman code longer than 12 bits.
func (d *Decoder) Zlib(message []byte) ([]byte, bool) {
	const (
		header, trailer  = 2, 4
		deflate          = 8
		presetDictionary = 0x20
	)
	if len(message) < header+trailer || len(message) > MaxInput {
		return nil, false
	}
	if message[0]&15 != deflate || message[0]>>4 > 7 || message[1]&presetDictionary != 0 || binary.BigEndian.Uint16(message)%31 != 0 {
		return nil, false
	}
	copy(d.in[:], message)
	d.pos, d.end, d.written = 8*header, 8*(uint(len(message))-trailer), 0

	for last := false; !last; {
		last = d.read(1) == 1
		ok := false
		switch d.read(2) {
		case 0:
			ok = d.copyStored()
		case 1:
			ok = d.decodeBlock(&fixed().literals, &fixed().distances)
		case 2:
			ok = d.readTables() && d.decodeBlock(&d.literals, &d.distances)
		}
		if !ok || d.pos > d.end {
			return nil, false
		}
	}
	out := d.out[:d.written]
	if d.end-d.pos >= 8 || adler32.Checksum(out) != binary.BigEndian.Uint32(message[len(message)-trailer:]) {
		return nil, false
	}
	return out, true
}

// peek returns at least 57 bits, starting at pos.
func (d *Decoder) peek(pos uint) uint64 {
	i := pos / 8 % (2 * MaxInput)
	return binary.LittleEndian.Uint64(d.in[i:i+8]) >> (pos % 8)
}

func (d *Decoder) read(bits uint) uint {
	value := d.peek(d.pos) & (1<<bits - 1)
	d.pos += bits
	return uint(value)
}

func (d *Decoder) copyStored() bool {
	d.pos = (d.pos + 7) &^ 7
	n, complement := d.read(16), d.read(16)
	if n^complement != 0xffff || d.pos+8*n > d.end || n > uint(len(d.out[d.written:])) {
		return false
	}
	d.written += copy(d.out[d.written:], d.in[d.pos/8:][:n])
	d.pos += 8 * n
	return true
}

// readTables reads the header of a block with dynamic Huffman codes (RFC 1951, 3.2.7).
func (d *Decoder) readTables() bool {
	literalCount, distanceCount, lengthCount := d.read(5)+257, d.read(5)+1, d.read(4)+4
	if literalCount > literalSymbols || distanceCount > distanceSymbols {
		return false
	}
	var lengths [len(lengthOrder)]uint8
	bits := d.peek(d.pos)
	for _, symbol := range lengthOrder[:lengthCount] {
		lengths[symbol] = uint8(bits & 7)
		bits >>= 3
	}
	d.pos += 3 * lengthCount

	literals, distances := &d.codes[0], &d.codes[1]
	literals.reset()
	for symbol := range uint(len(lengths)) {
		literals.add(symbol, uint(lengths[symbol]))
	}
	if !d.lengths.build(literals) {
		return false
	}

	literals.reset()
	distances.reset()
	pos, total := d.pos, literalCount+distanceCount
	for i, length := uint(0), uint(0); i < total; {
		bits := d.peek(pos)
		e := d.lengths.lookUp(bits)
		pos += e.length()
		bits >>= e.length()
		repeat := uint(1)
		switch symbol := e.symbol(); {
		case symbol < 16:
			length = symbol
		case symbol == 17:
			length, i, pos = 0, i+3+uint(bits&7), pos+3
			repeat = 0
		case symbol == 18:
			length, i, pos = 0, i+11+uint(bits&127), pos+7
			repeat = 0
		case symbol == 16 && i > 0:
			repeat, pos = 3+uint(bits&3), pos+2
		default:
			return false
		}
		if i+repeat > total {
			return false
		}
		for ; repeat > 0; repeat, i = repeat-1, i+1 {
			if i < literalCount {
				literals.add(i, length)
			} else {
				distances.add(i-literalCount, length)
			}
		}
	}
	d.pos = pos
	return d.literals.build(literals) && d.distances.build(distances)
}

var lengthOrder = [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

// decodeBlock reads literals and matches up to the end of a block (RFC 1951, 3.2.5).
func (d *Decoder) decodeBlock(literals, distances *table) bool {
	pos, n := d.pos, d.written
next:
	for pos <= d.end {
		bits := d.peek(pos)
		var e entry
		for i := 0; ; i++ {
			if i == 57/maxCodeLength {
				continue next
			}
			e = literals.lookUp(bits)
			pos += e.length()
			bits >>= e.length()
			if e.symbol() >= endOfBlock {
				break
			} else if n >= MaxOutput {
				return false
			}
			d.out[n] = byte(e.symbol()) //nolint:gosec // It is below 256.
			n++
		}
		if e.symbol() == endOfBlock {
			d.pos, d.written = pos, n
			return true
		} else if e.symbol() >= literalSymbols {
			return false
		}

		bits = d.peek(pos)
		size := matchLengths[e.symbol()-endOfBlock-1]
		length := size.value(bits)
		bits >>= size.extraBits
		e = distances.lookUp(bits)
		if e.symbol() >= distanceSymbols {
			return false
		}
		back := matchDistances[e.symbol()]
		distance := back.value(bits >> e.length())
		pos += uint(size.extraBits) + e.length() + uint(back.extraBits)
		if distance > n || n+length > MaxOutput {
			return false
		}
		// A match may overlap what it writes, and then repeats.
		for from, end := n-distance, n+length; n < end; {
			n += copy(d.out[n:end], d.out[from:n])
		}
	}
	return false
}

// A span is the range of numbers that one symbol and the extra bits after it stand for.
type span struct {
	first     uint16
	extraBits uint8
}

func (s span) value(bits uint64) int { return int(s.first) + int(bits&(1<<s.extraBits-1)) } //nolint:gosec // At most 13 bits.

var (
	matchLengths   = append(spans(3, 28, 4), span{first: 258})
	matchDistances = spans(1, distanceSymbols, 2)
)

// spans returns n adjacent spans. After the first two groups, each group has one more extra bit.
func spans(first uint16, n, group uint8) []span {
	all := make([]span, n)
	for i := range n {
		all[i] = span{first, max(i/group, 1) - 1}
		first += 1 << all[i].extraBits
	}
	return all
}
