// The registers and the decoded instruction, which the parts of the emulator share.

#include <stdbool.h>
#include <stdint.h>

typedef union {
	uint8_t b[64];
	uint32_t d[16];
	uint64_t q[8];
} vector;

typedef struct {
	vector v[32];
	uint64_t k[8];
	uint64_t general[16]; // in the order of their encoding; never written
} machine;

enum encoding { LEGACY, VEX, EVEX };
enum opcode_map { MAP_0F = 1, MAP_0F38, MAP_0F3A };
enum prefix { NO_PREFIX, PREFIX_66, PREFIX_F3, PREFIX_F2 };

// The fields have the names of the Intel manual, volume 2, chapter 2.
typedef struct {
	enum encoding encoding;
	int map, prefix, opcode, w;
	int reg, vvvv, rm; // register numbers
	int size;          // of the vectors, in bytes
	int mask;
	bool zeroing, broadcast;
	uint8_t immediate;
	bool in_memory; // rm is an address: base + disp8, where EVEX scales disp8
	uint64_t base;
	int8_t disp8;
	const uint8_t *next;
} instruction;

// OP names an opcode in a switch.
#define OP(map, opcode) ((map) << 8 | (opcode))

// decode reports whether the bytes at code could be one of the emulated instructions.
bool decode(const uint8_t *code, const machine *m, instruction *in);

// address is where a memory operand of so many bytes is.
uint8_t *address(const instruction *in, int bytes);

// read_rm returns so many bytes of the operand that is a register or memory.
vector read_rm(const machine *m, const instruction *in, int bytes);

// Each of these carries out the instruction, or reports false if it is not one of its own.
bool run_sha(machine *m, const instruction *in);
bool run_vaes(machine *m, const instruction *in);
bool run_avx512(machine *m, const instruction *in);

_Noreturn void fail(const char *message);

static inline uint32_t rotate_right32(uint32_t x, unsigned n) { return x >> (n & 31) | x << (-n & 31); }
static inline uint64_t rotate_right64(uint64_t x, unsigned n) { return x >> (n & 63) | x << (-n & 63); }
