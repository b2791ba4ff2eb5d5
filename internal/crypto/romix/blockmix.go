package romix

import "math/bits"

// A Block is the sixteen words of a Salsa20 state, in the order of diagonals.
type Block [16]uint32

// BlockSize is the size of a [Block] in bytes.
const BlockSize = 64

// diagonals lists the words of a Block by their usual numbers. In this order a
// vector instruction does one step of four quarter rounds.
var diagonals = [16]int{0, 5, 10, 15, 4, 9, 14, 3, 8, 13, 2, 7, 12, 1, 6, 11}

// blockMixGeneric sets out to BlockMix(in XOR mask) (RFC 7914, 4). It is the
// specification of the assembly. out must not overlap the others.
func blockMixGeneric(out, in, mask []Block) {
	last := len(in) - 1
	// The previous output is the state, and at first the last of the output stands in.
	state := &out[last]
	for i := range state {
		state[i] = in[last][i] ^ mask[last][i]
	}
	for i := range in {
		next := &out[i/2+i%2*len(in)/2]
		salsa8(next, state, &in[i], &mask[i])
		state = next
	}
}

// salsa8 sets out to Salsa20/8(a XOR b XOR c) (RFC 7914, 3). out may be a.
func salsa8(out, a, b, c *Block) {
	x0, x5, x10, x15 := a[0]^b[0]^c[0], a[1]^b[1]^c[1], a[2]^b[2]^c[2], a[3]^b[3]^c[3]
	x4, x9, x14, x3 := a[4]^b[4]^c[4], a[5]^b[5]^c[5], a[6]^b[6]^c[6], a[7]^b[7]^c[7]
	x8, x13, x2, x7 := a[8]^b[8]^c[8], a[9]^b[9]^c[9], a[10]^b[10]^c[10], a[11]^b[11]^c[11]
	x12, x1, x6, x11 := a[12]^b[12]^c[12], a[13]^b[13]^c[13], a[14]^b[14]^c[14], a[15]^b[15]^c[15]
	out[0], out[1], out[2], out[3], out[4], out[5], out[6], out[7] = x0, x5, x10, x15, x4, x9, x14, x3
	out[8], out[9], out[10], out[11], out[12], out[13], out[14], out[15] = x8, x13, x2, x7, x12, x1, x6, x11
	for range 4 {
		x0, x4, x8, x12 = quarterRound(x0, x4, x8, x12)
		x5, x9, x13, x1 = quarterRound(x5, x9, x13, x1)
		x10, x14, x2, x6 = quarterRound(x10, x14, x2, x6)
		x15, x3, x7, x11 = quarterRound(x15, x3, x7, x11)
		x0, x1, x2, x3 = quarterRound(x0, x1, x2, x3)
		x5, x6, x7, x4 = quarterRound(x5, x6, x7, x4)
		x10, x11, x8, x9 = quarterRound(x10, x11, x8, x9)
		x15, x12, x13, x14 = quarterRound(x15, x12, x13, x14)
	}
	out[0], out[1], out[2], out[3] = out[0]+x0, out[1]+x5, out[2]+x10, out[3]+x15
	out[4], out[5], out[6], out[7] = out[4]+x4, out[5]+x9, out[6]+x14, out[7]+x3
	out[8], out[9], out[10], out[11] = out[8]+x8, out[9]+x13, out[10]+x2, out[11]+x7
	out[12], out[13], out[14], out[15] = out[12]+x12, out[13]+x1, out[14]+x6, out[15]+x11
}

func quarterRound(a, b, c, d uint32) (_, _, _, _ uint32) {
	b ^= bits.RotateLeft32(a+d, 7)
	c ^= bits.RotateLeft32(b+a, 9)
	d ^= bits.RotateLeft32(c+b, 13)
	a ^= bits.RotateLeft32(d+c, 18)
	return a, b, c, d
}
