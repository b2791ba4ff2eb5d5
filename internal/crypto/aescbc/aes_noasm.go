//go:build !amd64 || purego

package aescbc

// No kernel in assembly is ever chosen here.

type schedule struct{}

const noAssembly = "aes: built without assembly"

func expand(_, _ *schedule, _ []byte, _ int) { panic(noAssembly) }
func (*Stream) encryptAssembly(_, _ []byte)  { panic(noAssembly) }
func (*Stream) decryptAssembly(_, _ []byte)  { panic(noAssembly) }
