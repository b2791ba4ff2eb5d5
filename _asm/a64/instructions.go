package a64

import (
	"fmt"
	"slices"
	"strings"
)

// An R is a general register.
type R string

// SP is the stack pointer, which is always a multiple of 16.
const SP R = "RSP"

// General returns the registers that a kernel may use. macOS and Windows reserve
// R18. Go reserves R27 for the assembler, R28 for the goroutine, R29 for the frame
// pointer and R30 for the return address.
func General() (free []R) {
	for i := range 27 {
		if i != 18 {
			free = append(free, R(fmt.Sprint("R", i)))
		}
	}
	return free
}

// At is the memory at an offset from r.
func (r R) At(offset int) string {
	if offset == 0 {
		return fmt.Sprintf("(%s)", r)
	}
	return fmt.Sprintf("%d(%s)", offset, r)
}

// Pair is the operand of an instruction that loads or stores two registers.
func Pair[T ~string](first, second T) string { return fmt.Sprintf("(%s, %s)", first, second) }

// A V is a vector register.
type V int

// VectorSize is the size of a [V] in bytes.
const VectorSize = 16

// Vectors returns n consecutive registers.
func Vectors(first V, n int) (all []V) {
	for i := range V(n) {
		all = append(all, first+i)
	}
	return all
}

// Whole names v without an arrangement, as the SHA instructions name their state.
func (v V) Whole() string { return fmt.Sprintf("V%d", v) }

// F names v as loads and stores do.
func (v V) F() string { return fmt.Sprintf("F%d", v) }

// Word is one 32-bit element of v.
func (v V) Word(i int) string { return fmt.Sprintf("V%d.S[%d]", v, i) }

// Op writes an instruction. An int is an immediate.
func Op(mnemonic string, operands ...any) { instruction(mnemonic, "", operands) }

// B16 is [Op] with each [V], or list of them, arranged as bytes.
func B16(mnemonic string, operands ...any) { instruction(mnemonic, "B16", operands) }

// S4 is like [B16], for 32-bit words.
func S4(mnemonic string, operands ...any) { instruction(mnemonic, "S4", operands) }

// D2 is like [B16], for 64-bit words.
func D2(mnemonic string, operands ...any) { instruction(mnemonic, "D2", operands) }

func instruction(mnemonic, arrangement string, operands []any) {
	var texts []string
	for _, operand := range operands {
		texts = append(texts, format(operand, arrangement))
	}
	line("\t%s", strings.TrimSpace(fmt.Sprintf("%-9s %s", mnemonic, strings.Join(texts, ", "))))
}

func format(operand any, arrangement string) string {
	switch operand := operand.(type) {
	case int:
		return fmt.Sprintf("$%d", operand)
	case V:
		return operand.Whole() + "." + arrangement
	case []V:
		var texts []string
		for _, v := range operand {
			texts = append(texts, format(v, arrangement))
		}
		return "[" + strings.Join(texts, ", ") + "]"
	}
	return fmt.Sprint(operand)
}

// Load fills registers from consecutive memory.
func Load(base R, offset int, to ...V) {
	for vs := range slices.Chunk(to, 2) {
		if len(vs) == 2 {
			Op("FLDPQ", base.At(offset), Pair(vs[0].F(), vs[1].F()))
		} else {
			Op("FMOVQ", base.At(offset), vs[0].F())
		}
		offset += 2 * VectorSize
	}
}

// Store is the reverse of [Load].
func Store(base R, offset int, from ...V) {
	for vs := range slices.Chunk(from, 2) {
		if len(vs) == 2 {
			Op("FSTPQ", Pair(vs[0].F(), vs[1].F()), base.At(offset))
		} else {
			Op("FMOVQ", vs[0].F(), base.At(offset))
		}
		offset += 2 * VectorSize
	}
}

// RotateLeft rotates each 32-bit word. The two registers must differ.
func RotateLeft(bits int, from, to V) {
	S4("VSHL", bits, from, to)
	S4("VSRI", 32-bits, from, to)
}

// SHA256Rounds runs four rounds. wk holds their message words plus their
// constants, and oldABCD a copy of abcd.
func SHA256Rounds(wk, oldABCD, abcd, efgh V) {
	S4("SHA256H", wk, efgh.Whole(), abcd.Whole())
	S4("SHA256H2", wk, oldABCD.Whole(), efgh.Whole())
}

// WipeMemory clears size bytes, in units of [VectorSize].
func WipeMemory(base R, offset, size int) {
	for at := offset; at < offset+size; at += VectorSize {
		Op("STP", Pair("ZR", "ZR"), base.At(at))
	}
}
