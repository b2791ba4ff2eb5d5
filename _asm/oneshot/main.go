// Command oneshot generates the assembly of internal/oneshot.
package main

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"

	"github.com/hotpath/hotpath/_asm/vet"
)

//go:generate go run . -out ../../internal/oneshot/oneshot_amd64.s

func main() {
	build.ConstraintExpr("!purego")
	c := newConstants()
	generateHash(c)
	generateBlock(c)
	build.Generate()
	if err := vet.File(flag.Lookup("out").Value.String()); err != nil {
		log.Fatal(err)
	}
}
