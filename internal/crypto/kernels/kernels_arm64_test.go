//go:build !purego

package kernels

import (
	"slices"
	"strings"
	"testing"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

const (
	raspberryPi4 = cpu.NEON
	graviton2    = raspberryPi4 | cpu.AES | cpu.SHA1 | cpu.SHA2
	graviton3    = graviton2 | cpu.SHA512 | cpu.SHA3 // and Apple's M1
)

func TestChoiceOnEachCPU(t *testing.T) {
	if cpu.ValidatedModule {
		t.Skip("the table of cbc has only the standard library")
	}
	withAssembly := []string{"pbkdf2-sha256", "pbkdf2-sha1", "pbkdf2-sha512", "scrypt", "digest", "cbc"}
	for _, c := range []struct {
		cpu                   cpu.Features
		godebug, forced, want string
	}{
		{want: "stdlib stdlib stdlib go stdlib generic"},
		{cpu: raspberryPi4, want: "stdlib stdlib stdlib neon-x6 stdlib generic"},
		{cpu: graviton2, want: "armv8-x2 armv8-x2 stdlib neon-x6 armv8 armv8"},
		{cpu: graviton3, want: "armv8-x2 armv8-x2 armv8-x2 neon-sha3-x6 armv8 armv8-sha3"},

		{cpu: graviton3, godebug: "cpu.aes=off", want: "armv8-x2 armv8-x2 armv8-x2 neon-sha3-x6 armv8 generic"},
		{cpu: graviton3, godebug: "cpu.sha1=off", want: "armv8-x2 stdlib armv8-x2 neon-sha3-x6 armv8 armv8-sha3"},
		{cpu: graviton3, godebug: "cpu.sha2=off", want: "stdlib armv8-x2 armv8-x2 neon-sha3-x6 stdlib armv8-sha3"},
		{cpu: graviton3, godebug: "cpu.sha512=off", want: "armv8-x2 armv8-x2 stdlib neon-sha3-x6 armv8 armv8-sha3"},
		{cpu: graviton3, godebug: "cpu.sha3=off", want: "armv8-x2 armv8-x2 armv8-x2 neon-x6 armv8 armv8"},
		{cpu: graviton3, godebug: "cpu.all=off", want: "stdlib stdlib stdlib neon-x6 stdlib generic"},

		{cpu: graviton3, forced: "armv8-x1", want: "armv8-x1 armv8-x1 armv8-x1 neon-sha3-x6 armv8 armv8-sha3"},
		{cpu: graviton3, forced: "scalar-x1", want: "armv8-x2 armv8-x2 armv8-x2 scalar-x1 armv8 armv8-sha3"},
		{cpu: graviton3, forced: "stdlib", want: "stdlib stdlib stdlib neon-sha3-x6 stdlib stdlib"},
		{cpu: graviton2, forced: "armv8-sha3", want: "armv8-x2 armv8-x2 stdlib neon-x6 armv8 armv8"},
		{cpu: graviton2, forced: "neon-sha3-x6", want: "armv8-x2 armv8-x2 stdlib neon-x6 armv8 armv8"},
	} {
		var names []string
		for _, a := range All {
			if slices.Contains(withAssembly, a.Work) {
				names = append(names, a.Kernel.NameOn(c.cpu.Without(c.godebug), c.forced))
			}
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
