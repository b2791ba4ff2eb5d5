//go:build emulator

// AES rounds on 256-bit registers, as two rounds of AES-NI.

#include <wmmintrin.h>

#include "machine.h"

enum { ENC = 0xdc, ENC_LAST, DEC, DEC_LAST };

__attribute__((target("aes"))) bool run_vaes(machine *m, const instruction *in) {
	if (in->encoding != VEX || in->map != MAP_0F38 || in->size != 32 || in->opcode < ENC || in->opcode > DEC_LAST) {
		return false;
	}
	vector keys = read_rm(m, in, 32), out = {0};
	for (int at = 0; at < 32; at += 16) {
		__m128i block = _mm_loadu_si128((void *)(m->v[in->vvvv].b + at)), key = _mm_loadu_si128((void *)(keys.b + at));
		_mm_storeu_si128((void *)(out.b + at),
			in->opcode == ENC        ? _mm_aesenc_si128(block, key)
			: in->opcode == ENC_LAST ? _mm_aesenclast_si128(block, key)
			: in->opcode == DEC      ? _mm_aesdec_si128(block, key)
			                         : _mm_aesdeclast_si128(block, key));
	}
	m->v[in->reg] = out;
	return true;
}
