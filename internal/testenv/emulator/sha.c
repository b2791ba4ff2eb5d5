//go:build emulator

// The seven SHA instructions. The highest word of a register is the first.

#include <string.h>

#include "machine.h"

static uint32_t rotl(uint32_t x, int n) { return rotate_right32(x, 32 - n); }
static uint32_t choose(uint32_t x, uint32_t y, uint32_t z) { return (x & y) | (~x & z); }
static uint32_t majority(uint32_t x, uint32_t y, uint32_t z) { return (x & y) | (z & (x | y)); }

static uint32_t big_sigma(uint32_t x, int a, int b, int c) { return rotate_right32(x, a) ^ rotate_right32(x, b) ^ rotate_right32(x, c); }
static uint32_t small_sigma(uint32_t x, int a, int b, int c) { return rotate_right32(x, a) ^ rotate_right32(x, b) ^ x >> c; }

static void set(uint32_t *x, uint32_t x3, uint32_t x2, uint32_t x1, uint32_t x0) { x[3] = x3, x[2] = x2, x[1] = x1, x[0] = x0; }

static void sha1_rounds(uint32_t *x, const uint32_t *w, int stage) {
	static const uint32_t constants[] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
	uint32_t e = 0; // The caller has added it to the first word.
	for (int i = 3; i >= 0; i--) {
		uint32_t a = x[3], b = x[2], c = x[1], d = x[0];
		uint32_t f = stage == 0 ? choose(b, c, d) : stage == 2 ? majority(b, c, d) : b ^ c ^ d;
		set(x, rotl(a, 5) + f + e + w[i] + constants[stage], a, rotl(b, 30), c);
		e = d;
	}
}

static void sha256_rounds(uint32_t *cdgh, const uint32_t *abef, const uint32_t *wk) {
	uint32_t a = abef[3], b = abef[2], e = abef[1], f = abef[0], c = cdgh[3], d = cdgh[2], g = cdgh[1], h = cdgh[0];
	for (int i = 0; i < 2; i++) {
		uint32_t t1 = h + big_sigma(e, 6, 11, 25) + choose(e, f, g) + wk[i], t2 = big_sigma(a, 2, 13, 22) + majority(a, b, c);
		h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
	}
	set(cdgh, a, b, e, f);
}

bool run_sha(machine *m, const instruction *in) {
	int op = OP(in->map, in->opcode);
	if (in->encoding != LEGACY || (op != OP(MAP_0F3A, 0xcc) && (op < OP(MAP_0F38, 0xc8) || op > OP(MAP_0F38, 0xcd)))) {
		return false;
	}
	if (in->in_memory && (uintptr_t)address(in, 16) % 16 != 0) {
		fail("a SHA instruction has an operand that is not aligned");
	}
	vector source = read_rm(m, in, 16);
	uint32_t *x = m->v[in->reg].d, *y = source.d;
	switch (op) {
	case OP(MAP_0F3A, 0xcc): // SHA1RNDS4
		sha1_rounds(x, y, in->immediate & 3);
		break;
	case OP(MAP_0F38, 0xc8): // SHA1NEXTE
		set(x, y[3] + rotl(x[3], 30), y[2], y[1], y[0]);
		break;
	case OP(MAP_0F38, 0xc9): // SHA1MSG1
		set(x, x[3] ^ x[1], x[2] ^ x[0], x[1] ^ y[3], x[0] ^ y[2]);
		break;
	case OP(MAP_0F38, 0xca): // SHA1MSG2
		set(x, rotl(x[3] ^ y[2], 1), rotl(x[2] ^ y[1], 1), rotl(x[1] ^ y[0], 1), rotl(x[0] ^ rotl(x[3] ^ y[2], 1), 1));
		break;
	case OP(MAP_0F38, 0xcb): // SHA256RNDS2
		sha256_rounds(x, y, m->v[0].d);
		break;
	case OP(MAP_0F38, 0xcc): // SHA256MSG1
		for (int i = 0; i < 4; i++) {
			x[i] += small_sigma(i < 3 ? x[i + 1] : y[0], 7, 18, 3);
		}
		break;
	case OP(MAP_0F38, 0xcd): // SHA256MSG2
		for (int i = 0; i < 4; i++) {
			x[i] += small_sigma(i < 2 ? y[i + 2] : x[i - 2], 17, 19, 10);
		}
		break;
	}
	return true;
}
