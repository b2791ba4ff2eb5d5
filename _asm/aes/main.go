// Command aes generates the assembly of internal/aes.
package main

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"

	"github.com/hotpath/hotpath/_asm/vet"
)

//go:generate go run . -out ../../internal/aes/aes_amd64.s

func main() {
	build.ConstraintExpr("!purego")
	for _, size := range keySizes {
		generateExpand(size)
		generateEncrypt(size)
	}
	generateInvert()
	for _, w := range []width{aesNI, vaes} {
		generateDecrypt(w)
		generateLanes(w)
	}
	generatePrefetch()
	build.Generate()
	if err := vet.File(flag.Lookup("out").Value.String()); err != nil {
		log.Fatal(err)
	}
}
