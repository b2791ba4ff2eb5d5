package sha

import (
	"bytes"
	"crypto/pbkdf2"
	"crypto/sha256"
	"hash"
	"math/rand/v2"
	"testing"

	"github.com/hotpath/hotpath/internal/cpu"
)

var variants = map[*Variant]func() hash.Hash{SHA256: sha256.New, SHA224: sha256.New224}

func TestTwinMatchesStandardLibrary(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	for v, h := range variants {
		for size := range 200 {
			var key Key
			salt := make([]byte, size)
			_, _ = source.Read(key[:])
			_, _ = source.Read(salt)
			var c Chain
			v.Start(&c, h(), &key, salt, 2)
			v.iterateGeneric([]*Chain{&c}, size%5)
			got := make([]byte, 4*v.words)
			v.Finish(got, &c)
			want, err := pbkdf2.Key(h, string(key[:]), salt, 1+size%5, 2*len(got))
			if err != nil || !bytes.Equal(got, want[len(got):]) {
				t.Fatalf("%d words, salt of %d: got %x, want the end of %x (%v)", v.words, size, got, want, err)
			}
			if c != (Chain{}) {
				t.Fatal("Finish left the chain unwiped")
			}
		}
	}
}

func TestKernelsMatchTwin(t *testing.T) {
	forEachKernel(t, func(v *Variant, lanes int, random *rand.Rand) {
		chains := make([]*Chain, lanes)
		for i := range chains {
			chains[i] = new(Chain)
		}
		for n := range 130 {
			checkAgainstTwin(t, v, chains, n, random)
		}
		checkAgainstTwin(t, v, chains, MaxIterations, random)
	})
}

func forEachKernel(t *testing.T, check func(v *Variant, lanes int, random *rand.Rand)) {
	if len(cpu.SHA256Kernels) == 1 {
		t.Skip("no SHA-NI kernel in use")
	}
	for v := range variants {
		for _, lanes := range cpu.SHA256Kernels[1:] {
			check(v, int(lanes), rand.New(rand.NewPCG(uint64(v.words), uint64(lanes))))
		}
	}
}

func checkAgainstTwin(t *testing.T, v *Variant, chains []*Chain, n int, random *rand.Rand) {
	t.Helper()
	want := make([]*Chain, len(chains))
	for i, c := range chains {
		for _, words := range []*[8]uint32{&c.inner, &c.outer, &c.u, &c.sum} {
			for j := range words {
				words[j] = []uint32{0, 0xffffffff, 0x80000000, random.Uint32()}[min(3, random.IntN(12))]
			}
		}
		want[i] = new(*c)
	}
	v.Iterate(chains, n)
	v.iterateGeneric(want, n)
	for i, c := range chains {
		if v == SHA224 {
			c.u[7], c.sum[7] = want[i].u[7], want[i].sum[7]
		}
		if *c != *want[i] {
			t.Fatalf("%d words, lane %d of %d, %d iterations:\n got %08x\nwant %08x", v.words, i, len(chains), n, *c, *want[i])
		}
	}
}
