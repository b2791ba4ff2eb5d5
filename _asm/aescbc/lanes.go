package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/hotpath/hotpath/_asm/emit"
)

const (
	// maxLaneBytes is the most that a lane may advance in one call.
	maxLaneBytes = 2048
	// burst is how many blocks of a lane are read or written together. Buffers
	// whose sizes are powers of two compete for one cache set, and would
	// otherwise evict each other's lines between blocks.
	burst = 4
)

// The registers of an interleaving, after those in flight.
const (
	temporary = inFlight + iota // four of them
	_
	_
	_
	// The spare ones hold round keys or, if the keys are mixed, each short size's
	// number of rounds.
	spare
)

// An interleaving is a kernel that advances every lane by the same length.
type interleaving struct {
	width
	kind  string
	count int  // of registers in flight
	mixed bool // whether the keys may differ in size

	table  Mem
	rounds Register // unless mixed
	// Arrays of each lane's pointers, and the offset from them so far.
	iv, dst, src Mem
	at           Register
	// Rows in the frame: the states from before the rounds if mixed, then a
	// burst's later plaintext blocks, which its earlier ciphertext replaces.
	stage Mem
}

func generateLanes(w width) {
	generateLoadKeys(w)
	(&interleaving{width: w, count: inFlight}).generate()
	(&interleaving{width: w, count: inFlight / 2, kind: "Half"}).generate()
	(&interleaving{width: w, count: inFlight, kind: "Mixed", mixed: true}).generate()
}

func (l *interleaving) generate() {
	TEXT("encrypt"+l.kind+"Lanes"+l.name, 0, "func(table *byte, lanes *[16][64]byte, busy uint, clock, n, rounds int)")
	l.enter()
	n := Load(Param("n"), GP64())
	XORQ(l.at, l.at)
	for i := range l.count {
		l.gather(l.iv, i, i)
	}

	bursts := GP64()
	MOVQ(n, bursts)
	ANDQ(immediate(-burst*blockSize), bursts)
	JZ(LabelRef("single"))
	Label("burst")
	l.burst()
	ADDQ(immediate(burst*blockSize), l.at)
	CMPQ(l.at, bursts)
	JB(LabelRef("burst"))
	CMPQ(l.at, n)
	JE(LabelRef("done"))

	Label("single")
	l.single()
	ADDQ(immediate(blockSize), l.at)
	CMPQ(l.at, n)
	JB(LabelRef("single"))

	Label("done")
	XORQ(l.at, l.at)
	for i := range l.count {
		l.scatter(l.iv, i)
	}
	if l.mixed {
		Comment("A state from before the rounds gives the first round key away.")
		for i, state := range l.states() {
			VMOVDQA(state, l.staged(0, i))
		}
	}
	l.leave(len(xmm))
}

// enter sets the frame up. An idle lane runs on scratch space in it.
func (l *interleaving) enter() {
	count, align := l.count*l.blocks, blockSize*l.blocks
	l.table, l.at, l.stage = emit.Pointer("table"), GP64(), Mem{Base: GP64()}
	l.iv, l.dst, l.src = AllocLocal(8*count), AllocLocal(8*count), AllocLocal(8*count)
	LEAQ(AllocLocal(align*(burst*l.count+1)).Offset(align-1), l.stage.Base)
	ANDQ(immediate(-align), l.stage.Base)

	lanes, busy, clock, scratch := emit.Pointer("lanes"), Load(Param("busy"), GP64()), Load(Param("clock"), GP64()), GP64()
	LEAQ(AllocLocal(maxLaneBytes), scratch)
	for i := range count {
		lane, iv, dst, src := lanes.Offset(i*laneBytes), GP64(), GP64(), GP64()
		MOVQ(lane.Offset(laneIV), iv)
		MOVQ(clock, dst)
		SUBQ(lane.Offset(laneStart), dst)
		MOVQ(dst, src)
		ADDQ(lane.Offset(laneDst), dst)
		ADDQ(lane.Offset(laneSrc), src)
		TESTQ(immediate(1<<i), busy)
		for j, p := range []Register{iv, dst, src} {
			CMOVQEQ(scratch, p)
			MOVQ(p, []Mem{l.iv, l.dst, l.src}[j].Offset(8*i))
		}
	}

	if !l.mixed {
		l.rounds = Load(Param("rounds"), GP64())
		for j, r := range l.registers()[spare:] {
			VMOVDQU(l.key(l.pinned(j)), r)
		}
		return
	}
	for j, size := range shortKeySizes {
		everyByte, r := GP64(), spare+j
		MOVQ(U64(size.rounds())*0x0101010101010101, everyByte) //nolint:gosec // At most 14.
		VMOVQ(everyByte, xmm[r])
		VPUNPCKLQDQ(xmm[r], xmm[r], xmm[r])
		if l.width == vaes {
			VINSERTI128(U8(1), xmm[r], ymm[r], ymm[r])
		}
	}
}

func (l *interleaving) states() []VecPhysical { return l.registers()[:l.count] }

// key and staged address one row's entry for state register i.
func (l *interleaving) key(row, i int) Mem    { return slot(l.table.Offset(row*rowBytes), i*l.blocks) }
func (l *interleaving) staged(row, i int) Mem { return slot(l.stage, (row*l.count+i)*l.blocks) }

// pinned says which round key spare register j holds. The kernel is bound by
// loads, so these are spread over the rounds that every key size has.
func (l *interleaving) pinned(j int) (row, i int) { return 6 + 2*j, 2 * j % l.count }

func (l *interleaving) roundKey(row, i int) Op {
	for j, r := range l.registers()[spare:] {
		if pinnedRow, pinnedState := l.pinned(j); !l.mixed && row == pinnedRow && i == pinnedState {
			return r
		}
	}
	return l.key(row, i)
}

// single encrypts one block of every lane.
func (l *interleaving) single() {
	block := l.registers()[temporary]
	for i, state := range l.states() {
		l.gather(l.src, i, temporary)
		VPXOR(l.key(0, i), block, block)
		VPXOR(block, state, state)
	}
	l.cipher("single")
	for i := range l.count {
		l.scatter(l.dst, i)
	}
}

func (l *interleaving) burst() {
	for i := range l.count {
		l.readBurst(i)
	}
	// Unrolled, the turns overflow the half of Intel's decoded-instruction cache
	// that a core's thread gets while the other is busy.
	next, row, end := l.registers()[temporary], Mem{Base: GP64()}, GP64()
	LEAQ(l.staged(1, 0), row.Base)
	LEAQ(l.staged(burst, 0), end)
	JMP(LabelRef("turn"))
	Label("nextTurn")
	for i, state := range l.states() {
		VPXOR(slot(row, i*l.blocks), state, next)
		VMOVDQA(state, slot(row, i*l.blocks))
		VMOVDQA(next, state)
	}
	ADDQ(immediate(l.count*l.blocks*blockSize), row.Base)
	Label("turn")
	l.cipher("turn")
	CMPQ(row.Base, end)
	JNE(LabelRef("nextTurn"))
	for i := range l.count {
		l.writeBurst(i)
	}
}

// readBurst XORs a burst of plaintext with the first round key. The first block
// goes on into state register i, and the others to the stage.
func (l *interleaving) readBurst(i int) {
	t, state := l.registers()[temporary:], l.states()[i]
	take := func(block int, r VecPhysical) {
		VPXOR(t[3], r, r)
		if block == 0 {
			VPXOR(r, state, state)
		} else {
			VMOVDQA(r, l.staged(block, i))
		}
	}
	VMOVDQU(l.key(0, i), t[3])
	src := l.addresses(l.src, i)
	for block := 0; block < burst; block += l.blocks {
		VMOVDQU(slot(src[0], block), t[0])
		if l.width == aesNI {
			take(block, t[0])
			continue
		}
		VMOVDQU(slot(src[1], block), t[1])
		transpose(t[0], t[1], t[2])
		take(block, t[2])
		take(block+1, t[1])
	}
}

// writeBurst writes a burst of ciphertext, whose last block is still in state
// register i.
func (l *interleaving) writeBurst(i int) {
	t := l.registers()[temporary:]
	fetch := func(block int, r VecPhysical) {
		if block == burst-1 {
			VMOVDQA(l.states()[i], r)
		} else {
			VMOVDQA(l.staged(block+1, i), r)
		}
	}
	dst := l.addresses(l.dst, i)
	for block := 0; block < burst; block += l.blocks {
		fetch(block, t[0])
		if l.width == aesNI {
			VMOVDQU(t[0], slot(dst[0], block))
			continue
		}
		fetch(block+1, t[1])
		transpose(t[0], t[1], t[2])
		VMOVDQU(t[2], slot(dst[0], block))
		VMOVDQU(t[1], slot(dst[1], block))
	}
}

// cipher runs every round after the first XOR.
func (l *interleaving) cipher(label string) {
	round := func(row int) {
		for i, state := range l.states() {
			VAESENC(l.roundKey(row, i), state, state)
		}
	}
	if l.mixed {
		l.mixedRounds(round)
	} else {
		skipUnused(l.rounds, label, round)
	}
	for i, state := range l.states() {
		VAESENCLAST(l.key(lastSlot, i), state, state)
	}
}

// mixedRounds runs every slot on every lane, but puts a lane with a short key
// back to its starting state just before the first slot that it uses.
func (l *interleaving) mixedRounds(round func(row int)) {
	mask := l.registers()[temporary]
	for i, state := range l.states() {
		VMOVDQA(state, l.staged(0, i))
	}
	for row := 1; row < lastSlot; row++ {
		round(row)
		for j, size := range shortKeySizes {
			if row != size.skipped() {
				continue
			}
			for i, state := range l.states() {
				VPCMPEQB(l.key(roundsRow, i), l.registers()[spare+j], mask)
				VPBLENDVB(mask, l.staged(0, i), state, state)
			}
		}
	}
}

// addresses returns the current block of each lane of state register i.
func (l *interleaving) addresses(pointers Mem, i int) []Mem {
	blocks := make([]Mem, l.blocks)
	for j := range blocks {
		blocks[j] = Mem{Base: GP64()}.Idx(l.at, 1)
		MOVQ(pointers.Offset(8*(i*l.blocks+j)), blocks[j].Base)
	}
	return blocks
}

func (l *interleaving) gather(pointers Mem, i, into int) {
	blocks := l.addresses(pointers, i)
	VMOVDQU(blocks[0], xmm[into])
	if l.width == vaes {
		VINSERTI128(U8(1), blocks[1], ymm[into], ymm[into])
	}
}

func (l *interleaving) scatter(pointers Mem, i int) {
	blocks := l.addresses(pointers, i)
	VMOVDQU(xmm[i], blocks[0])
	if l.width == vaes {
		VEXTRACTI128(U8(1), ymm[i], blocks[1])
	}
}
