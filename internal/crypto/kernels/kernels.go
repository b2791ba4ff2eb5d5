// Package kernels lists every algorithm's choice of kernel, for the commands that show them.
package kernels

import (
	"github.com/hotpath/hotpath/internal/crypto/aescbc"
	"github.com/hotpath/hotpath/internal/crypto/blamka"
	"github.com/hotpath/hotpath/internal/crypto/cpu"
	"github.com/hotpath/hotpath/internal/crypto/eksblowfish"
	"github.com/hotpath/hotpath/internal/crypto/multisha"
	"github.com/hotpath/hotpath/internal/crypto/pbkdf2sha"
	"github.com/hotpath/hotpath/internal/crypto/romix"
	"github.com/hotpath/hotpath/internal/crypto/shortsha"
)

// A Choice is a [cpu.Choice] of any type.
type Choice interface {
	Name() string
	NameOn(f cpu.Features, forced string) string
}

// An Algorithm is one kind of work that has kernels.
type Algorithm struct {
	Work   string
	Kernel Choice
}

// MostLanes is the most hashes that any kernel runs on one core.
const MostLanes = 16

// All is in the order that `hotpath version` prints.
var All = []Algorithm{
	{"pbkdf2-sha256", &pbkdf2sha.SHA256Kernels},
	{"pbkdf2-sha1", &pbkdf2sha.SHA1Kernels},
	{"pbkdf2-sha512", &pbkdf2sha.SHA512Kernels},
	{"scrypt", &romix.Kernels},
	{"digest", &shortsha.Kernels},
	{"cbc", &aescbc.Kernels},
	{"bcrypt", &eksblowfish.Kernels},
	{"argon2", &blamka.Kernels},
	{"batch-sha256", &multisha.SHA256Kernels},
	{"batch-sha512", &multisha.SHA512Kernels},
}

// For returns the name of the kernel that runs one of the works of [All]. It
// returns [cpu.Stdlib] for any other.
func For(work string) string {
	for _, a := range All {
		if a.Work == work {
			return a.Kernel.Name()
		}
	}
	return cpu.Stdlib
}
