// Command arm64 generates the arm64 assembly of internal/crypto/pbkdf2sha.
package main

import (
	"fmt"

	"github.com/hotpath/hotpath/_asm/a64"
	"github.com/hotpath/hotpath/_asm/chain"
)

//go:generate go run . -out ../../../internal/crypto/pbkdf2sha/sha_arm64.s

func main() {
	a64.File(func() {
		sha1, sha224, sha256 := sha1Table(), sha256Table(224), sha256Table(256)
		for lanes := 1; lanes <= 2; lanes++ {
			generateSHA1(lanes, sha1)
			generateSHA256(lanes, 224, sha224)
			generateSHA256(lanes, 256, sha256)
			generateSHA512(lanes)
		}
	})
}

// The general registers of every kernel. None holds a secret.
const (
	chains a64.R = "R0"
	table  a64.R = "R1"
	n      a64.R = "R2"
)

// An iteration hashes from the inner state and then from the outer.
var pads = [2]int{chain.Inner, chain.Outer}

// A lane is the code for one chain. It shares no register with another lane
// from one step to the next.
type lane interface {
	enter()
	// compress replaces the digest with its hash from pads[pad].
	compress(pad int) (steps []func())
	leave()
}

// chainPointer loads the address of a lane's chain.
func chainPointer(lane int) a64.R {
	r := a64.R(fmt.Sprint("R", 3+lane))
	a64.Op("MOVD", chains.At(8*lane), r)
	return r
}

// These were tuned with benchmarks/arm64model.
const (
	// skew is how many steps a lane runs behind the one before, so that they do
	// not both wait for the end of a compression at the same time.
	skew = 13
	// scheduleLead is how many registers ahead of the rounds the message is computed.
	// A short lead leaves work for the SHA unit during the last rounds.
	scheduleLead = 2
)

func iterate(lanes []lane) {
	var steps [][]func()
	for _, l := range lanes {
		l.enter()
		steps = append(steps, append(l.compress(0), l.compress(1)...))
	}
	a64.Label("iteration")
	for at := range len(steps[0]) + skew*len(lanes) {
		for i, own := range steps {
			if step := at - skew*i; step >= 0 && step < len(own) {
				own[step]()
			}
		}
	}
	a64.Op("SUB", 1, n)
	a64.Op("CBNZ", n, "iteration")
	for _, l := range lanes {
		l.leave()
	}
	a64.WipeAndReturn()
}
