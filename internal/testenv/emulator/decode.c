//go:build emulator

// Decodes the legacy, VEX and EVEX encodings (Intel manual, volume 2, chapter 2).

#include <string.h>

#include "machine.h"

static int bit(int byte, int n) { return byte >> n & 1; }

// The bits that extend the register numbers of ModRM and SIB.
typedef struct {
	int reg, index, base;
} high_bits;

static const uint8_t *decode_prefix(const uint8_t *p, instruction *in, high_bits *high) {
	if (p[0] == 0x62) {
		*in = (instruction){.encoding = EVEX, .map = p[1] & 7, .prefix = p[2] & 3, .w = bit(p[2], 7),
			.vvvv = (~p[2] >> 3 & 15) | bit(~p[3], 3) << 4, .size = 16 << (p[3] >> 5 & 3),
			.mask = p[3] & 7, .zeroing = bit(p[3], 7), .broadcast = bit(p[3], 4)};
		*high = (high_bits){bit(~p[1], 7) << 3 | bit(~p[1], 4) << 4, bit(~p[1], 6) << 3, bit(~p[1], 5) << 3};
		return p + 4;
	}
	if (p[0] == 0xc4) {
		*in = (instruction){.encoding = VEX, .map = p[1] & 31, .prefix = p[2] & 3, .w = bit(p[2], 7), .vvvv = ~p[2] >> 3 & 15, .size = 16 << bit(p[2], 2)};
		*high = (high_bits){bit(~p[1], 7) << 3, bit(~p[1], 6) << 3, bit(~p[1], 5) << 3};
		return p + 3;
	}
	if (p[0] == 0xc5) {
		*in = (instruction){.encoding = VEX, .map = MAP_0F, .prefix = p[1] & 3, .vvvv = ~p[1] >> 3 & 15, .size = 16 << bit(p[1], 2)};
		*high = (high_bits){bit(~p[1], 7) << 3, 0, 0};
		return p + 2;
	}
	int rex = p[0] >> 4 == 4 ? *p++ : 0;
	if (p[0] != 0x0f || (p[1] != 0x38 && p[1] != 0x3a)) {
		return NULL;
	}
	*in = (instruction){.encoding = LEGACY, .map = p[1] == 0x38 ? MAP_0F38 : MAP_0F3A, .size = 16};
	*high = (high_bits){bit(rex, 2) << 3, bit(rex, 1) << 3, bit(rex, 0) << 3};
	return p + 2;
}

bool decode(const uint8_t *code, const machine *m, instruction *in) {
	high_bits high;
	const uint8_t *p = decode_prefix(code, in, &high);
	if (p == NULL) {
		return false;
	}
	in->opcode = *p++;
	int modrm = *p++, mod = modrm >> 6, rm = modrm & 7;
	in->reg = (modrm >> 3 & 7) | high.reg;
	in->rm = rm | high.base | (in->encoding == EVEX ? high.index << 1 : 0);
	in->in_memory = mod != 3;

	bool relative = mod == 0 && rm == 5;
	if (in->in_memory) {
		if (rm == 4) {
			int sib = *p++, index = (sib >> 3 & 7) | high.index;
			in->base = index == 4 ? 0 : m->general[index] << (sib >> 6);
			rm = sib & 7;
		}
		bool has_base = mod != 0 || rm != 5;
		in->base += has_base ? m->general[rm | high.base] : 0;
		if (mod == 1) {
			in->disp8 = (int8_t)*p++;
		} else if (mod == 2 || !has_base) {
			int32_t disp32;
			memcpy(&disp32, p, 4);
			in->base += disp32;
			p += 4;
		}
	}
	if (in->map == MAP_0F3A || (in->map == MAP_0F && in->opcode >= 0x70 && in->opcode <= 0x73)) {
		in->immediate = *p++;
	}
	in->next = p;
	in->base += relative ? (uint64_t)p : 0;
	return true;
}

uint8_t *address(const instruction *in, int bytes) {
	return (uint8_t *)(in->base + in->disp8 * (in->encoding == EVEX ? bytes : 1));
}

vector read_rm(const machine *m, const instruction *in, int bytes) {
	if (!in->in_memory) {
		return m->v[in->rm];
	}
	vector v = {0};
	int element = in->broadcast ? 4 << in->w : bytes;
	for (int at = 0; at < bytes; at += element) {
		memcpy(v.b + at, address(in, element), element);
	}
	return v;
}
