package cbc_test

import (
	"fmt"
	"log"

	"github.com/hotpath/hotpath/cbc"
)

func ExampleEncrypter_Reset() {
	key, err := cbc.NewKey(make([]byte, 16))
	if err != nil {
		log.Fatal(err)
	}
	var mode cbc.Encrypter
	iv, block := make([]byte, cbc.BlockSize), make([]byte, cbc.BlockSize) // Take a real IV from crypto/rand.
	mode.Reset(key, iv)
	mode.CryptBlocks(block, block)
	fmt.Printf("%x\n", block)
	// Output: 66e94bd4ef8a2c3b884cfa59ca342b2e
}
