//go:build !purego

package kernels

import (
	"strings"
	"testing"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

const (
	nehalem     = cpu.SSE2
	westmere    = nehalem | cpu.AES
	sandyBridge = westmere | cpu.AVX
	haswell     = sandyBridge | cpu.LevelAVX2
	skylake     = haswell | cpu.LevelAVX512
	alderLake   = haswell | cpu.SHA | cpu.VAES
	iceLake     = alderLake | cpu.LevelAVX512
	zen3        = alderLake | cpu.Zen
	zen4        = iceLake | cpu.Zen
	zen5        = zen4 | cpu.Zen5
)

func namesOn(t *testing.T, f cpu.Features, forced string) string {
	if cpu.ValidatedModule {
		t.Skip("the table of cbc has only the standard library")
	}
	var names []string
	for _, a := range All {
		names = append(names, a.Kernel.NameOn(f, forced))
	}
	return strings.Join(names, " ")
}

func TestChoiceOnEachCPU(t *testing.T) {
	for _, c := range []struct {
		cpu                   cpu.Features
		godebug, forced, want string
	}{
		{want: "stdlib stdlib stdlib go stdlib generic go-x4 go stdlib stdlib"},
		{cpu: nehalem, want: "stdlib stdlib stdlib sse2-x1 stdlib generic go-x4 go stdlib stdlib"},
		{cpu: westmere, want: "stdlib stdlib stdlib sse2-x1 stdlib stdlib go-x4 go stdlib stdlib"},
		{cpu: sandyBridge, want: "stdlib stdlib stdlib sse2-x1 stdlib aes-ni go-x4 go stdlib stdlib"},
		{cpu: haswell, want: "avx2-x8 avx2-x8 avx2-x4 avx2-x6 avx2 aes-ni bmi2-x4 avx2-x2 avx2-x8 avx2-x4"},
		{cpu: skylake, want: "avx512-x16 avx512-x16 avx512-x8 avx512-x8 avx512 aes-ni bmi2-x4 avx512-x2 avx512-x16 avx512-x8"},
		{cpu: alderLake, want: "sha-ni-x2 sha-ni-avx2-x8 avx2-x4 avx2-x6 sha-ni vaes bmi2-x4 avx2-x2 sha-ni-x2 avx2-x4"},
		{cpu: iceLake, want: "sha-ni-avx512-x16 sha-ni-avx512-x16 avx512-x8 avx512-x8 sha-ni vaes bmi2-x4 avx512-x2 sha-ni-avx512-x16 avx512-x8"},
		{cpu: zen3, want: "sha-ni-x4 sha-ni-avx2-x8 avx2-x4 avx2-x6 sha-ni vaes bextr-x4 avx2-x2 sha-ni-x2 avx2-x4"},
		{cpu: zen4, want: "sha-ni-x16 sha-ni-avx512-x16 avx512-x8 avx512-x8 sha-ni vaes bextr-x4 avx512-x2 sha-ni-avx512-x16 avx512-x8"},
		{cpu: zen5, want: "sha-ni-avx512-x16 sha-ni-avx512-x16 avx512-x8 avx512-x8 sha-ni vaes bextr-x4 avx512-x2 sha-ni-avx512-x16 avx512-x8"},

		{cpu: zen5, godebug: "cpu.sha=off", want: "avx512-x16 avx512-x16 avx512-x8 avx512-x8 avx2 vaes bextr-x4 avx512-x2 avx512-x16 avx512-x8"},
		{cpu: skylake, godebug: "cpu.avx512vl=off", want: "avx2-x8 avx2-x8 avx2-x4 avx2-x6 avx2 aes-ni bmi2-x4 avx2-x2 avx2-x8 avx2-x4"},
		{cpu: skylake, godebug: "cpu.avx2=off", want: "stdlib stdlib stdlib sse2-x1 stdlib aes-ni bmi2-x4 go stdlib stdlib"},
		{cpu: zen4, godebug: "cpu.avx512f=off", want: "sha-ni-x4 sha-ni-avx2-x8 avx2-x4 avx2-x6 sha-ni vaes bextr-x4 avx2-x2 sha-ni-x2 avx2-x4"},
		{cpu: zen3, godebug: "gctrace=1,cpu.sha=off", want: "avx2-x8 avx2-x8 avx2-x4 avx2-x6 avx2 vaes bextr-x4 avx2-x2 avx2-x8 avx2-x4"},
		{cpu: zen3, godebug: "cpu.avx2=off", want: "sha-ni-x4 sha-ni-x2 stdlib sse2-x1 sha-ni aes-ni bextr-x4 go sha-ni-x2 stdlib"},
		{cpu: zen3, godebug: "cpu.avx=off", want: "stdlib stdlib stdlib sse2-x1 stdlib stdlib bextr-x4 go stdlib stdlib"},
		{cpu: zen3, godebug: "cpu.aes=off", forced: "vaes", want: "sha-ni-x4 sha-ni-avx2-x8 avx2-x4 avx2-x6 sha-ni generic bextr-x4 avx2-x2 sha-ni-x2 avx2-x4"},
		{cpu: zen3, godebug: "cpu.all=off,cpu.sha=on", want: "stdlib stdlib stdlib sse2-x1 stdlib generic go-x4 go stdlib stdlib"},
		{cpu: zen3, godebug: "cpu.all=off,cpu.sha=on,cpu.avx=on", want: "sha-ni-x4 sha-ni-x2 stdlib sse2-x1 sha-ni generic go-x4 go sha-ni-x2 stdlib"},

		{cpu: zen3, forced: "stdlib", want: "stdlib stdlib stdlib avx2-x6 stdlib stdlib bextr-x4 avx2-x2 stdlib stdlib"},
		{cpu: zen3, forced: "avx2-x8", want: "avx2-x8 avx2-x8 avx2-x4 avx2-x6 sha-ni vaes bextr-x4 avx2-x2 avx2-x8 avx2-x4"},
		{cpu: zen3, forced: "go", want: "sha-ni-x4 sha-ni-avx2-x8 avx2-x4 go sha-ni vaes bextr-x4 go sha-ni-x2 avx2-x4"},
		{cpu: zen3, forced: "aes-ni", want: "sha-ni-x4 sha-ni-avx2-x8 avx2-x4 avx2-x6 sha-ni aes-ni bextr-x4 avx2-x2 sha-ni-x2 avx2-x4"},
		{cpu: zen3, forced: "generic", want: "sha-ni-x4 sha-ni-avx2-x8 avx2-x4 avx2-x6 sha-ni generic bextr-x4 avx2-x2 sha-ni-x2 avx2-x4"},
		{cpu: iceLake, forced: "sha-ni-x16", want: "sha-ni-x16 sha-ni-avx512-x16 avx512-x8 avx512-x8 sha-ni vaes bmi2-x4 avx512-x2 sha-ni-avx512-x16 avx512-x8"},
		{cpu: alderLake, forced: "sha-ni-x3", want: "sha-ni-x3 sha-ni-avx2-x8 avx2-x4 avx2-x6 sha-ni vaes bmi2-x4 avx2-x2 sha-ni-x2 avx2-x4"},
	} {
		if got := namesOn(t, c.cpu.Without(c.godebug), c.forced); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestANameThatCannotRunIsIgnored(t *testing.T) {
	for _, forced := range []string{"none", "sha-ni-x5", "AVX2-X8", "avx512", "avx512-x8", "avx512-x16", "sha-ni", "sha-ni-x2", "sha-ni-x16", "vaes", "avx512-x2"} {
		for _, f := range []cpu.Features{0, nehalem, haswell} {
			if got := namesOn(t, f, forced); got != namesOn(t, f, "") {
				t.Errorf("%q on features %b: got %s", forced, f, got)
			}
		}
	}
}
