//go:build !amd64 || purego

package shortsha

// Only x86-64 has kernels that do without SHA instructions.

func (*state) put(*[32]byte)                                             { panic(noKernel) }
func hashMessageAVX2(_ *[32]byte, _, _ *state, _ *byte, _, _ int) bool   { panic(noKernel) }
func hashMessageAVX512(_ *[32]byte, _, _ *state, _ *byte, _, _ int) bool { panic(noKernel) }
