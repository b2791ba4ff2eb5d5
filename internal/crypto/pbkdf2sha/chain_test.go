package pbkdf2sha

import (
	"bytes"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"hash"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

var (
	variants32 = map[*Variant[uint32]]func() hash.Hash{SHA1: sha1.New, SHA224: sha256.New224, SHA256: sha256.New}
	variants64 = map[*Variant[uint64]]func() hash.Hash{
		SHA384: sha512.New384, SHA512: sha512.New, SHA512To224: sha512.New512_224, SHA512To256: sha512.New512_256,
	}
)

func TestTwinMatchesStandardLibrary(t *testing.T) {
	checkTwins(t, variants32)
	checkTwins(t, variants64)
}

func checkTwins[W Word](t *testing.T, variants map[*Variant[W]]func() hash.Hash) {
	source := rand.NewChaCha8([32]byte{1})
	for v, h := range variants {
		for size := range 300 {
			var key Key
			salt := make([]byte, size)
			_, _ = source.Read(key[:v.BlockSize()])
			_, _ = source.Read(salt)
			var c Chain[W]
			v.Start(&c, h(), &key, salt, 2)
			v.iterateGeneric([]*Chain[W]{&c}, size%5)
			got := make([]byte, v.size)
			v.Finish(got, &c)
			want, err := pbkdf2.Key(h, string(key[:v.BlockSize()]), salt, 1+size%5, 2*len(got))
			if err != nil || !bytes.Equal(got, want[len(got):]) {
				t.Fatalf("digest of %d, salt of %d: got %x, want the end of %x (%v)", v.size, size, got, want, err)
			}
			if c != (Chain[W]{}) {
				t.Fatal("Finish left the chain unwiped")
			}
		}
	}
}

// A batch is one kernel with some of its lanes in use.
type batch[W Word] struct {
	*Variant[W]
	lanes.Kernel[Chain[W]]
	construct Constructor[W]
	name      string
	count     int
	random    *rand.Rand
}

func batches[W Word](variants map[*Variant[W]]func() hash.Hash) (all []batch[W]) {
	for v := range variants {
		for _, row := range append(v.Kernels.Usable(), twinKernel[W]()) {
			if row.Impl == nil {
				continue
			}
			k := v.Kernel(row.Impl)
			for count := 1; count <= max(k.Width, k.Wide); count++ {
				if count <= k.Width || count == k.Wide {
					label := fmt.Sprintf("word=%d/digest=%d/%s/chains=%d", wordSize[W](), v.size, row.Name, count)
					all = append(all, batch[W]{v, k, row.Impl, label, count, rand.New(rand.NewPCG(uint64(v.size), uint64(count)))})
				}
			}
		}
	}
	return all
}

const twinName = "twin"

// twinKernel puts the twin behind both kinds of tier, to test them on every architecture.
func twinKernel[W Word]() cpu.Kernel[Constructor[W]] {
	const width = 3
	return cpu.Kernel[Constructor[W]]{Name: twinName, Impl: func(v *Variant[W]) kernel[W] {
		one := func(c **Chain[W], n int) { v.iterateGeneric([]*Chain[W]{*c}, n) }
		return tiered(8, inGroups(2, one), inRows[W](func(rows *[4][8][width]W, n int) {
			for lane := range width {
				c := new(Chain[W])
				for i := range 8 {
					c.inner[i], c.outer[i], c.u[i], c.sum[i] = rows[0][i][lane], rows[1][i][lane], rows[2][i][lane], rows[3][i][lane]
				}
				one(&c, n)
				for i := range 8 {
					rows[2][i][lane], rows[3][i][lane] = c.u[i], c.sum[i]
				}
			}
		}))
	}}
}

func forEachBatch(t *testing.T, check32 func(*testing.T, batch[uint32]), check64 func(*testing.T, batch[uint64])) {
	for _, b := range batches(variants32) {
		check32(t, b)
	}
	for _, b := range batches(variants64) {
		check64(t, b)
	}
}

func (b batch[W]) newChains() []*Chain[W] {
	chains := make([]*Chain[W], b.count)
	for i := range chains {
		chains[i] = new(Chain[W])
	}
	return chains
}

func TestKernelsMatchTwin(t *testing.T) { forEachBatch(t, checkCounts[uint32], checkCounts[uint64]) }

func checkCounts[W Word](t *testing.T, b batch[W]) {
	most := 66
	if testing.Short() {
		most = 4
	}
	for n := 1; n <= most; n++ {
		b.checkAgainstTwin(t, b.newChains(), n)
	}
	if !testing.Short() || b.count == b.Width {
		b.checkAgainstTwin(t, b.newChains(), b.Slice)
	}
}

func (b batch[W]) checkAgainstTwin(t *testing.T, chains []*Chain[W], n int) {
	t.Helper()
	want := make([]*Chain[W], len(chains))
	for i, c := range chains {
		for _, words := range []*[8]W{&c.inner, &c.outer, &c.u, &c.sum} {
			for j := range words {
				words[j] = []W{0, ^W(0), ^(^W(0) >> 1), W(b.random.Uint64())}[min(3, b.random.IntN(12))]
			}
		}
		want[i] = new(*c)
	}
	b.Advance(chains, n)
	b.iterateGeneric(want, n)
	for i, c := range chains {
		for j := (b.size-1)/wordSize[W]() + 1; j < 8; j++ {
			c.u[j], c.sum[j] = want[i].u[j], want[i].sum[j]
		}
		if *c != *want[i] {
			t.Fatalf("%s, lane %d, %d iterations:\n got %x\nwant %x", b.name, i, n, *c, *want[i])
		}
	}
}

// BenchmarkKernels shows from how many chains on a wider kernel pays.
func BenchmarkKernels(b *testing.B) {
	benchmarkBatches(b, batches(map[*Variant[uint32]]func() hash.Hash{SHA1: nil, SHA256: nil}))
	benchmarkBatches(b, batches(map[*Variant[uint64]]func() hash.Hash{SHA512: nil}))
}

func benchmarkBatches[W Word](b *testing.B, all []batch[W]) {
	for _, k := range all {
		if strings.Contains(k.name, twinName) {
			continue
		}
		b.Run(k.name, func(b *testing.B) {
			chains := k.newChains()
			for b.Loop() {
				k.Advance(chains, k.Slice)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*k.Slice*k.count), "ns/iter")
		})
	}
}
