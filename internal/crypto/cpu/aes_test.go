package cpu

import (
	"os"
	"testing"
)

func TestChooseAES(t *testing.T) {
	haswell, zen3 := features{aesNI: true, avx: true}, features{aesNI: true, avx: true, vaes: true}
	for _, c := range []struct {
		cpu             features
		godebug, forced string
		onlyStdlib      bool
		want            string
	}{
		{want: "generic"},
		{forced: "aes-ni", want: "generic"},
		{forced: "stdlib", want: "stdlib"},
		{cpu: features{avx: true, vaes: true}, want: "generic"},
		{cpu: haswell, want: "aes-ni"},
		{cpu: haswell, forced: "vaes", want: "aes-ni"},
		{cpu: zen3, want: "vaes"},
		{cpu: zen3, forced: "aes-ni", want: "aes-ni"},
		{cpu: zen3, forced: "none", want: "vaes"},
		{cpu: zen3, onlyStdlib: true, forced: "generic", want: "stdlib"},
		{cpu: zen3, godebug: "cpu.avx2=off", want: "aes-ni"},
		{cpu: zen3, godebug: "cpu.avx=off", want: "stdlib"},
		{cpu: features{aesNI: true}, forced: "aes-ni", want: "stdlib"},
		{cpu: zen3, godebug: "cpu.aes=off", forced: "vaes", want: "generic"},
	} {
		if got := chooseAES(usableAES(c.cpu, c.godebug, c.onlyStdlib), c.forced).String(); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

// CI names the kernels that it expects, so that a fault in detection cannot
// leave them untested.
func TestExpectedAESAndDigestKernels(t *testing.T) {
	for variable, got := range map[string]string{"HOTPATH_TEST_AES": AES.String(), "HOTPATH_TEST_DIGEST": DigestKernel()} {
		t.Run(variable, func(t *testing.T) {
			if want := os.Getenv(variable); want == "" {
				t.Skipf("not set; running %s", got)
			} else if got != want {
				t.Errorf("running %s, want %s", got, want)
			}
		})
	}
}
