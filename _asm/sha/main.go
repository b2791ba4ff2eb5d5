// Command sha generates the assembly of internal/sha.
package main

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"

	"github.com/hotpath/hotpath/_asm/vet"
)

//go:generate go run . -out ../../internal/sha/chain_amd64.s

func main() {
	build.ConstraintExpr("!purego")
	for _, v := range []*variant{newVariant("256", 8), newVariant("224", 7)} {
		for lanes := 1; lanes <= 4; lanes++ {
			generateSHANI(v, lanes)
		}
		generateWide(v)
	}
	build.Generate()
	if err := vet.File(flag.Lookup("out").Value.String()); err != nil {
		log.Fatal(err)
	}
}
