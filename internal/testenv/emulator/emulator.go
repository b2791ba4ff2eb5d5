//go:build emulator && linux && amd64

// Package emulator lets a test binary run the shipped assembly, unchanged, on a
// CPU that lacks SHA-NI, VAES or AVX-512. A handler for SIGILL carries out the
// instructions that the CPU refuses. It also records which functions ran.
//
// It is for .ci/kernels alone, and is never part of the product. It knows only the
// instructions that the kernels use, and stops the program at any other.
package emulator

// #cgo CFLAGS: -O2 -Wall -Wextra -Werror -Wno-unused-parameter
// #include "emulator.h"
import "C"

import (
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// Extensions says which of the extensions can be used, in hardware or emulated.
type Extensions struct{ SHA, VAES, AVX512 bool }

// Install starts emulating. The name of each assembly function of the module is
// appended to the trace file the first time that it runs.
func Install(module, traceFile string) (Extensions, error) {
	has := cpuid.CPU.Supports
	native := Extensions{has(cpuid.SHA), has(cpuid.VAES), has(cpuid.AVX512F, cpuid.AVX512VL, cpuid.AVX512BW)}
	// The handler reads the YMM registers, and does a VAES round as two AES-NI rounds.
	usable := Extensions{
		SHA:    native.SHA || has(cpuid.AVX),
		VAES:   native.VAES || has(cpuid.AVX2, cpuid.AESNI),
		AVX512: native.AVX512 || has(cpuid.AVX2) && !has(cpuid.AVX512F),
	}
	trace, err := os.OpenFile(traceFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return usable, err
	}
	defer trace.Close() //nolint:errcheck // The handler writes to its own copy of the descriptor.
	missing := C.struct_extensions{sha: C.bool(!native.SHA), vaes: C.bool(!native.VAES), avx512: C.bool(!native.AVX512)}
	if failed, err := C.install_handler(missing, C.int(trace.Fd())); failed != 0 {
		return usable, fmt.Errorf("installing the handler: %w", err)
	}
	for name, entry := range assemblyFunctions(module) {
		if failed, err := C.trace_function(C.uintptr_t(entry), C.CString(name+"\n")); failed != 0 {
			return usable, fmt.Errorf("tracing %s: %w", name, err)
		}
	}
	return usable, nil
}

// assemblyFunctions walks the program's code, because a test binary has no symbol table.
func assemblyFunctions(module string) map[string]uintptr {
	const alignment = 16
	pc := reflect.ValueOf(Install).Pointer()
	for runtime.FuncForPC(pc-alignment) != nil {
		pc -= alignment
	}
	entries := map[string]uintptr{}
	for ; runtime.FuncForPC(pc) != nil; pc += alignment {
		f := runtime.FuncForPC(pc)
		name, ours := strings.CutPrefix(f.Name(), module+"/")
		if ours && f.Entry() == pc {
			if file, _ := f.FileLine(pc); strings.HasSuffix(file, ".s") {
				entries[name] = pc
			}
		}
	}
	return entries
}
