//go:build !purego

package sha

import "github.com/hotpath/hotpath/internal/cpu"

// Iterate advances one to four chains by n iterations each, all at once.
func (v *Variant) Iterate(chains []*Chain, n int) {
	if n <= 0 {
		return
	}
	if cpu.SHA256 == cpu.Stdlib {
		v.iterateGeneric(chains, n)
		return
	}
	if v == SHA224 {
		iterate224SHANI[len(chains)-1](&chains[0], n)
	} else {
		iterate256SHANI[len(chains)-1](&chains[0], n)
	}
}

var (
	iterate256SHANI = [cpu.WidestSHA256]func(**Chain, int){iterate256SHANIx1, iterate256SHANIx2, iterate256SHANIx3, iterate256SHANIx4}
	iterate224SHANI = [cpu.WidestSHA256]func(**Chain, int){iterate224SHANIx1, iterate224SHANIx2, iterate224SHANIx3, iterate224SHANIx4}
)

// Each kernel reads as many pointers at chains as it has lanes. n must be positive.

func iterate256SHANIx1(chains **Chain, n int)
func iterate256SHANIx2(chains **Chain, n int)
func iterate256SHANIx3(chains **Chain, n int)
func iterate256SHANIx4(chains **Chain, n int)
func iterate224SHANIx1(chains **Chain, n int)
func iterate224SHANIx2(chains **Chain, n int)
func iterate224SHANIx3(chains **Chain, n int)
func iterate224SHANIx4(chains **Chain, n int)
