//go:build emulator

// The handler for SIGILL: it moves registers between the signal's frame and the
// emulated machine, and notes the first call of each traced function.

#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "emulator.h"
#include "machine.h"

static struct extensions missing;
static int trace;

// A traced function starts with an invalid opcode until its first call.
enum { INVALID_OPCODE = 0x06, MOST_FUNCTIONS = 1024 };
static struct {
	volatile uint8_t *entry;
	uint8_t first_byte;
	const char *line;
} functions[MOST_FUNCTIONS];
static int function_count;

// Go never moves a goroutine to another thread inside an assembly function, so
// the registers that the CPU lacks can belong to the thread.
static __thread machine registers __attribute__((tls_model("initial-exec")));

void fail(const char *message) {
	dprintf(STDERR_FILENO, "emulator: %s\n", message);
	_exit(2);
}

// Offsets in the XSAVE area (Intel manual, volume 1, 13.4).
enum { XMM_AT = 160, IN_USE_AT = 512, YMM_HIGH_AT = 576, XMM_IN_USE = 2, YMM_IN_USE = 4 };

static void load(machine *m, const mcontext_t *context) {
	static const int order[16] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
		REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
	const uint8_t *saved = (const uint8_t *)context->fpregs;
	for (int i = 0; i < 16; i++) {
		m->general[i] = context->gregs[order[i]];
		vector v = {0};
		if (saved[IN_USE_AT] & XMM_IN_USE) {
			memcpy(v.b, saved + XMM_AT + 16 * i, 16);
		}
		if (saved[IN_USE_AT] & YMM_IN_USE) {
			memcpy(v.b + 16, saved + YMM_HIGH_AT + 16 * i, 16);
		}
		// If the CPU has changed the register since, it would also have cleared its top half.
		if (memcmp(&v, &m->v[i], 32) != 0) {
			m->v[i] = v;
		}
	}
}

static void store(const machine *m, mcontext_t *context) {
	uint8_t *saved = (uint8_t *)context->fpregs;
	saved[IN_USE_AT] |= XMM_IN_USE | YMM_IN_USE;
	for (int i = 0; i < 16; i++) {
		memcpy(saved + XMM_AT + 16 * i, m->v[i].b, 16);
		memcpy(saved + YMM_HIGH_AT + 16 * i, m->v[i].b + 16, 16);
	}
}

static bool note_first_call(const uint8_t *code) {
	static __thread const uint8_t *resumed __attribute__((tls_model("initial-exec")));
	// A second signal at the same place is for the function's own first instruction.
	for (int i = 0; i < function_count && code != resumed; i++) {
		if (functions[i].entry == code) {
			if (*code == INVALID_OPCODE && write(trace, functions[i].line, strlen(functions[i].line)) < 0) {
				fail("cannot write to the trace file");
			}
			*functions[i].entry = functions[i].first_byte;
			resumed = code;
			return true;
		}
	}
	return false;
}

// QEMU 7.2 calls a handler with a stack that is not aligned.
__attribute__((force_align_arg_pointer)) static void handle(int signal, siginfo_t *info, void *untyped) {
	mcontext_t *context = &((ucontext_t *)untyped)->uc_mcontext;
	const uint8_t *start = (const uint8_t *)context->gregs[REG_RIP], *code = start;
	machine *m = &registers;
	load(m, context);
	// A signal is expensive, so carry on until an instruction that the CPU has.
	for (instruction in; decode(code, m, &in); code = in.next) {
		if (!(missing.sha && run_sha(m, &in)) && !(missing.vaes && run_vaes(m, &in)) && !(missing.avx512 && run_avx512(m, &in))) {
			break;
		}
	}
	if (code != start) {
		store(m, context);
		context->gregs[REG_RIP] = (greg_t)code;
	} else if (!note_first_call(code)) {
		char message[128];
		snprintf(message, sizeof message, "add the instruction at %p: %02x %02x %02x %02x %02x %02x", code, code[0], code[1], code[2], code[3], code[4], code[5]);
		fail(message);
	}
}

int install_handler(struct extensions lacks, int trace_descriptor) {
	missing = lacks;
	trace = dup(trace_descriptor);
	// A goroutine's stack is too small for a handler. An overrun into a guard page must still raise SIGSEGV.
	struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_ONSTACK};
	sigfillset(&action.sa_mask);
	sigdelset(&action.sa_mask, SIGSEGV);
	return trace < 0 ? -1 : sigaction(SIGILL, &action, NULL);
}

int trace_function(uintptr_t entry, const char *line) {
	if (function_count == MOST_FUNCTIONS) {
		errno = ENOSPC;
		return -1;
	}
	uintptr_t page = sysconf(_SC_PAGESIZE);
	if (mprotect((void *)(entry & -page), page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
		return -1;
	}
	uint8_t *code = (uint8_t *)entry;
	functions[function_count].entry = code;
	functions[function_count].first_byte = *code;
	functions[function_count++].line = line;
	*code = INVALID_OPCODE;
	return 0;
}
