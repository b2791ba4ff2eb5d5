package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/hotpath/hotpath/_asm/emit"
)

// avx512 keeps the whole block in two sets of registers.
type avx512 struct{ spare [4]Op }

func generateAVX512() {
	o := begin("compressAVX512")
	v := &avx512{spare: [4]Op(emit.ZMM[16:])}
	// Set h has cells 4h to 4h+3 of each row.
	sets := [2]*[8]Op{new([8]Op(emit.ZMM[:8])), new([8]Op(emit.ZMM[8:]))}
	eachQuad := func(do func(r Op, at func(block Mem) Mem)) {
		for row := range 8 {
			for half, s := range sets {
				do(s[row], func(block Mem) Mem { return cell(block, row, 4*half) })
			}
		}
	}
	eachQuad(func(r Op, at func(Mem) Mem) {
		VMOVDQU64(at(o.x), r)
		VPXORQ(at(o.y), r, r)
		VPXORQ(at(o.old), r, v.spare[0])
		VMOVDQU64(v.spare[0], at(o.out))
	})
	for _, next := range []Mem{o.nextY, o.nextOut} {
		v.transpose(sets)
		emit.Interleave(permute(v, sets[:]...), prefetches(next))
	}
	eachQuad(func(r Op, at func(Mem) Mem) {
		VPXORQ(at(o.out), r, r)
		VMOVDQU64(r, at(o.out))
	})
	emit.WipeAllAndReturn(emit.Rows{}, 0)
}

// transpose exchanges the rows and columns of the matrix of cells, a quarter of it at a time.
func (v *avx512) transpose(sets [2]*[8]Op) {
	const evenCells, oddCells = U8(0x88), U8(0xdd)
	pick := func(from, to []Op) {
		for i := range 2 {
			VSHUFI64X2(evenCells, from[2*i+1], from[2*i], to[i])
			VSHUFI64X2(oddCells, from[2*i+1], from[2*i], to[2+i])
		}
	}
	for _, quarter := range [][]Op{sets[0][:4], sets[0][4:], sets[1][:4], sets[1][4:]} {
		pick(quarter, v.spare[:])
		pick(v.spare[:], quarter)
	}
	for i := range 4 {
		sets[0][4+i], sets[1][i] = sets[1][i], sets[0][4+i]
	}
}

func (v *avx512) mix(sum, addend, mixed *Op, rotation int) {
	s, t, m := *sum, v.spare[0], *mixed
	VPMULUDQ(*addend, s, t)
	VPADDQ(*addend, s, s)
	VPADDQ(t, t, t)
	VPADDQ(t, s, s)
	VPXORQ(s, m, m)
	VPRORQ(U8(rotation), m, m) //nolint:gosec // Below 64.
}

func (v *avx512) crossOver(p, q *Op) { crossOver(p, q, &v.spare[1]) }
