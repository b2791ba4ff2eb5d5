// Command aescbc generates the assembly of internal/crypto/aescbc.
package main

import "github.com/hotpath/hotpath/_asm/emit"

//go:generate go run . -out ../../internal/crypto/aescbc/aes_amd64.s

func main() {
	emit.File(func() {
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
	})
}
