// Command shortsha generates the assembly of internal/crypto/shortsha.
package main

import "github.com/hotpath/hotpath/_asm/emit"

//go:generate go run . -out ../../internal/crypto/shortsha/shani_amd64.s

func main() {
	emit.File(func() {
		c := newConstants()
		generateHash(c)
		generateBlock(c)
	})
}
