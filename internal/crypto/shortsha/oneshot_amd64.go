//go:build !purego

package shortsha

// parts points at count string or slice headers, stride bytes apart.
//
//go:noescape
func hashSHANI(sum *[32]byte, start, outer *state, parts *byte, count, stride int) (ok bool)

//go:noescape
func blockSHANI(state *state, block *[64]byte)

//go:noescape
func blockAVX512(state *state, block *[64]byte)
