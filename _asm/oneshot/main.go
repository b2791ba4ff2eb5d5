// Command oneshot generates the assembly of internal/oneshot.
package main

import "github.com/hotpath/hotpath/_asm/emit"

//go:generate go run . -out ../../internal/oneshot/oneshot_amd64.s

func main() {
	emit.File(func() {
		c := newConstants()
		generateHash(c)
		generateBlock(c)
	})
}
