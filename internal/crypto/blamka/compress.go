// Package blamka holds the inner loop of argon2: it fills memory with the
// compression function G, which is made of BlaMka rounds (RFC 9106, 3.2 to 3.6).
package blamka

import "math/bits"

// BlockSize is the size of a [Block] in bytes.
const BlockSize = 1024

// A Block is the unit of argon2's memory.
type Block [BlockSize / 8]uint64

// A step is the arguments of one compression, which sets out to G(x, y) XOR old.
// out may be the same block as any of those three. The assembly depends on the layout.
type step struct {
	out, x, y, old *Block
	scratch        *Block // left dirty
	// A later step will need these, so a kernel may start to fetch them. They may be nil.
	nextOut, nextY *Block
}

// compressGo is the specification of the assembly, and the kernel of other CPUs.
func compressGo(s *step) {
	out, x, y, old, r := s.out, s.x, s.y, s.old, s.scratch
	for i := range r {
		word := x[i] ^ y[i]
		r[i], out[i] = word, word^old[i]
	}
	for row := range 8 {
		v := (*[16]uint64)(r[16*row:])
		v[0], v[4], v[8], v[12] = secondHalf(firstHalf(v[0], v[4], v[8], v[12]))
		v[1], v[5], v[9], v[13] = secondHalf(firstHalf(v[1], v[5], v[9], v[13]))
		v[2], v[6], v[10], v[14] = secondHalf(firstHalf(v[2], v[6], v[10], v[14]))
		v[3], v[7], v[11], v[15] = secondHalf(firstHalf(v[3], v[7], v[11], v[15]))
		v[0], v[5], v[10], v[15] = secondHalf(firstHalf(v[0], v[5], v[10], v[15]))
		v[1], v[6], v[11], v[12] = secondHalf(firstHalf(v[1], v[6], v[11], v[12]))
		v[2], v[7], v[8], v[13] = secondHalf(firstHalf(v[2], v[7], v[8], v[13]))
		v[3], v[4], v[9], v[14] = secondHalf(firstHalf(v[3], v[4], v[9], v[14]))
	}
	// A column has two words of each row.
	for column := range 8 {
		v := (*[114]uint64)(r[2*column:])
		v[0], v[32], v[64], v[96] = secondHalf(firstHalf(v[0], v[32], v[64], v[96]))
		v[1], v[33], v[65], v[97] = secondHalf(firstHalf(v[1], v[33], v[65], v[97]))
		v[16], v[48], v[80], v[112] = secondHalf(firstHalf(v[16], v[48], v[80], v[112]))
		v[17], v[49], v[81], v[113] = secondHalf(firstHalf(v[17], v[49], v[81], v[113]))
		v[0], v[33], v[80], v[113] = secondHalf(firstHalf(v[0], v[33], v[80], v[113]))
		v[1], v[48], v[81], v[96] = secondHalf(firstHalf(v[1], v[48], v[81], v[96]))
		v[16], v[49], v[64], v[97] = secondHalf(firstHalf(v[16], v[49], v[64], v[97]))
		v[17], v[32], v[65], v[112] = secondHalf(firstHalf(v[17], v[32], v[65], v[112]))
	}
	for i, word := range r {
		out[i] ^= word
	}
}

const lowHalf = 1<<32 - 1

// The function GB is in two halves, because the compiler would not inline the whole.
func firstHalf(a, b, c, d uint64) (_, _, _, _ uint64) {
	a += b + 2*(a&lowHalf)*(b&lowHalf)
	d = bits.RotateLeft64(d^a, -32)
	c += d + 2*(c&lowHalf)*(d&lowHalf)
	return a, bits.RotateLeft64(b^c, -24), c, d
}

func secondHalf(a, b, c, d uint64) (_, _, _, _ uint64) {
	a += b + 2*(a&lowHalf)*(b&lowHalf)
	d = bits.RotateLeft64(d^a, -16)
	c += d + 2*(c&lowHalf)*(d&lowHalf)
	return a, bits.RotateLeft64(b^c, -63), c, d
}
