package cpu

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func names(sha1, sha256, sha512, scrypt Choice) string {
	return fmt.Sprintf("%s %s %s %s", sha1.Chosen, sha256.Chosen, sha512.Chosen, scrypt.Chosen)
}

func TestChooseKernels(t *testing.T) {
	haswell, zen := features{sse2: true, avx2: true}, features{sse2: true, avx2: true, shaNI: true, zen: true}
	skylake, iceLake, zen4 := haswell, zen, zen
	skylake.avx512, iceLake.avx512, iceLake.zen, zen4.avx512 = true, true, false, true
	for _, c := range []struct {
		cpu     features
		fips    bool
		setting string
		want    string
	}{
		{want: "stdlib stdlib stdlib go"},
		{cpu: features{sse2: true}, setting: "HOTPATH_SCRYPT=avx2-x6", want: "stdlib stdlib stdlib sse2-x1"},
		{cpu: haswell, want: "avx2-x8 avx2-x8 avx2-x4 avx2-x6"},
		{cpu: haswell, setting: "HOTPATH_SHA256=stdlib", want: "avx2-x8 stdlib avx2-x4 avx2-x6"},
		{cpu: haswell, setting: "HOTPATH_SHA1=sha-ni-x2", want: "avx2-x8 avx2-x8 avx2-x4 avx2-x6"},
		{cpu: haswell, setting: "HOTPATH_SCRYPT=avx512-x8", want: "avx2-x8 avx2-x8 avx2-x4 avx2-x6"},
		{cpu: skylake, want: "avx512-x16 avx512-x16 avx512-x8 avx512-x8"},
		{cpu: skylake, setting: "GODEBUG=cpu.avx512vl=off", want: "avx2-x8 avx2-x8 avx2-x4 avx2-x6"},
		{cpu: skylake, setting: "GODEBUG=cpu.avx2=off", want: "stdlib stdlib stdlib sse2-x1"},
		{cpu: skylake, fips: true, want: "stdlib stdlib stdlib go"},
		{cpu: iceLake, want: "sha-ni-avx512-x16 sha-ni-avx512-x16 avx512-x8 avx512-x8"},
		{cpu: iceLake, setting: "GODEBUG=cpu.avx512f=off", want: "sha-ni-avx2-x8 sha-ni-x2 avx2-x4 avx2-x6"},
		{cpu: iceLake, setting: "HOTPATH_SHA256=sha-ni-x2", want: "sha-ni-avx512-x16 sha-ni-x2 avx512-x8 avx512-x8"},
		{cpu: zen4, want: "sha-ni-avx512-x16 sha-ni-x16 avx512-x8 avx512-x8"},
		{cpu: zen, want: "sha-ni-avx2-x8 sha-ni-x4 avx2-x4 avx2-x6"},
		{cpu: zen, fips: true, setting: "HOTPATH_SHA512=avx2-x4", want: "stdlib stdlib stdlib go"},
		{cpu: zen, setting: "GODEBUG=cpu.sha=off", want: "avx2-x8 avx2-x8 avx2-x4 avx2-x6"},
		{cpu: zen, setting: "GODEBUG=cpu.avx2=off", want: "sha-ni-x2 sha-ni-x4 stdlib sse2-x1"},
		{cpu: zen, setting: "GODEBUG=cpu.all=off", want: "stdlib stdlib stdlib sse2-x1"},
		{cpu: zen, setting: "HOTPATH_SHA256=avx2-x8", want: "sha-ni-avx2-x8 avx2-x8 avx2-x4 avx2-x6"},
		{cpu: zen, setting: "HOTPATH_SHA256=sha-ni-x1", want: "sha-ni-avx2-x8 sha-ni-x1 avx2-x4 avx2-x6"},
		{cpu: zen, setting: "HOTPATH_SHA512=stdlib", want: "sha-ni-avx2-x8 sha-ni-x4 stdlib avx2-x6"},
		{cpu: zen, setting: "HOTPATH_SCRYPT=go", want: "sha-ni-avx2-x8 sha-ni-x4 avx2-x4 go"},
	} {
		variable, value, _ := strings.Cut(c.setting, "=")
		getenv := func(name string) string { return map[string]string{variable: value}[name] }
		if got := names(chooseKernels(c.cpu, c.fips, getenv)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

// As for TestExpectedKernel, CI works the names out without this package.
func TestExpectedPasswordKernels(t *testing.T) {
	got, want := names(PBKDF2SHA1, PBKDF2SHA256, PBKDF2SHA512, Scrypt), os.Getenv("HOTPATH_TEST_PASSWORD_KERNELS")
	if want == "" {
		t.Skipf("HOTPATH_TEST_PASSWORD_KERNELS is not set; running %s", got)
	}
	if got != want {
		t.Fatalf("running %s, want %s", got, want)
	}
}
