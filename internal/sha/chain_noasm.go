//go:build !amd64 || purego

package sha

// Iterate advances the chains by n iterations each.
func (v *Variant) Iterate(chains []*Chain, n int) { v.iterateGeneric(chains, n) }
