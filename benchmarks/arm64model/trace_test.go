package main

import (
	"bufio"
	"fmt"
	"strings"
	"testing"
)

const disassembly = `
0000000000000010 <main.mark>:
      10:      	ret
0000000000000020 <main.work>:
      20:      	b.ls	0x28 <main.work+0x8>
      24:      	mov	x0, #0x1                // =1
      28:      	bl	0x30 <runtime.morestack_noctxt.abi0>
      2c:      	b	0x20 <main.work>
0000000000000030 <runtime.morestack_noctxt.abi0>:
      30:      	nop
`

func TestARunLeavesOutTheSchedulerAndOtherThreads(t *testing.T) {
	var log strings.Builder
	for _, address := range []int{0x24, 0x10, 0x28, 0x20, 0x28, 0x30, 0x2c, 0x20, 0x24, 0x10, 0x24} {
		fmt.Fprintf(&log, "Trace 0: 0x7f00 [00000000/%016x/00000001/00000201] f\n", address)
		log.WriteString("Trace 1: 0x7f00 [00000000/0000000000000024/00000001/00000201] f\n")
	}
	runs, err := parseDisassembly(disassembly).markedRuns(bufio.NewScanner(strings.NewReader(log.String())))
	if err != nil || len(runs) != 1 {
		t.Fatalf("got %d runs, %v", len(runs), err)
	}
	var texts []string
	for _, in := range runs[0] {
		texts = append(texts, in.text)
	}
	if got, want := strings.Join(texts, "; "), "b target; b.ls target; mov x0, #0x1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyAdjacentHalvesOfARoundAreFused(t *testing.T) {
	for pair, kept := range map[[2]string]bool{
		{"aese v1.16b, v2.16b", "aesmc v1.16b, v1.16b"}:  false,
		{"aesd v1.16b, v2.16b", "aesimc v1.16b, v1.16b"}: false,
		{"aese v11.16b, v2.16b", "aesmc v1.16b, v1.16b"}: true,
		{"aese v1.16b, v2.16b", "aesmc v3.16b, v1.16b"}:  true,
		{"aesmc v1.16b, v1.16b", "aese v1.16b, v2.16b"}:  true,
	} {
		if fused(pair[0], pair[1]) != kept {
			t.Errorf("%q: want kept = %v", pair, kept)
		}
	}
}
