package cpu

import (
	"os"
	"testing"
)

func TestChooseSHA256(t *testing.T) {
	zen, zen4, intel := features{shaNI: true, zen: true}, features{shaNI: true, avx512: true, zen: true}, features{shaNI: true, avx512: true}
	for _, c := range []struct {
		cpu             features
		godebug, forced string
		fips            bool
		want            string
	}{
		{cpu: zen, want: "sha-ni-x4"},
		{cpu: zen4, want: "sha-ni-x16"},
		{cpu: zen4, godebug: "cpu.avx512f=off", want: "sha-ni-x4"},
		{cpu: zen, forced: "sha-ni-x16", want: "sha-ni-x4"},
		{cpu: features{avx512: true}, want: "stdlib"},
		{cpu: intel, want: "sha-ni-x2"},
		{cpu: features{zen: true}, forced: "sha-ni-x1", want: "stdlib"},
		{cpu: zen, fips: true, forced: "sha-ni-x1", want: "stdlib"},
		{cpu: zen, forced: "stdlib", want: "stdlib"},
		{cpu: intel, forced: "sha-ni-x3", want: "sha-ni-x3"},
		{cpu: zen, forced: "sha-ni-x5", want: "sha-ni-x4"},
		{cpu: zen, godebug: "gctrace=1,cpu.sha=off", want: "stdlib"},
		{cpu: zen, godebug: "cpu.all=off,cpu.sha=on", want: "stdlib"},
		{cpu: zen, godebug: "cpu.all=off,cpu.sha=on,cpu.avx=on", want: "sha-ni-x4"},
		{cpu: zen, godebug: "cpu.avx2=off", want: "sha-ni-x4"},
	} {
		if got := chooseSHA256(usableSHA256(c.cpu, c.godebug, c.fips), c.cpu.zen, c.forced).String(); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

// CI works the expected kernel out from /proc/cpuinfo, so that a fault in
// detection cannot turn the kernel tests into skips.
func TestExpectedKernel(t *testing.T) {
	want := os.Getenv("HOTPATH_TEST_KERNEL")
	if want == "" {
		t.Skipf("HOTPATH_TEST_KERNEL is not set; running %s", SHA256)
	}
	if SHA256.String() != want {
		t.Fatalf("running %s, want %s", SHA256, want)
	}
}
