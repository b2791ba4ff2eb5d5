package pbkdf2_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"

	"github.com/hotpath/hotpath/pbkdf2"
)

func ExampleKey() {
	// The second vector of RFC 7914, section 11. For a new key, take 16 random
	// bytes of salt and 600,000 iterations or more.
	key, err := pbkdf2.Key(sha256.New, "Password", []byte("NaCl"), 80000, 32)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%x\n", key)
	// Output: 4ddcd8f60b98be21830cee5ef22701f9641a4418d04c0414aeff08876b34ab56
}

func ExampleKeyContext() {
	ctx, hangUp := context.WithCancel(context.Background())
	hangUp()
	_, err := pbkdf2.KeyContext(ctx, sha256.New, "Password", []byte("NaCl"), 1_000_000, 32)
	fmt.Println(err)
	// Output: context canceled
}
