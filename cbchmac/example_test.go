package cbchmac_test

import (
	"crypto/rand"
	"fmt"
	"log"

	"github.com/hotpath/hotpath/cbchmac"
)

func ExampleNew() {
	key := make([]byte, 32) // A128CBC-HS256
	rand.Read(key)
	aead, err := cbchmac.New(key)
	if err != nil {
		log.Fatal(err)
	}

	sealed := aead.Seal(nil, nil, []byte("hello"), []byte("for alice"))

	plaintext, err := aead.Open(nil, nil, sealed, []byte("for alice"))
	fmt.Printf("%s %v\n", plaintext, err)
	_, err = aead.Open(nil, nil, sealed, []byte("for bob"))
	fmt.Println(err)
	// Output:
	// hello <nil>
	// cbchmac: message authentication failed
}
