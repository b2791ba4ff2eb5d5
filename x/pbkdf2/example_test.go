package pbkdf2_test

import (
	"crypto/sha256"
	"fmt"

	"github.com/hotpath/hotpath/x/pbkdf2" // in place of golang.org/x/crypto/pbkdf2
)

func ExampleKey_rfc7914() {
	// The second vector of RFC 7914, section 11. For a new key, take 16 random
	// bytes of salt and 600,000 iterations or more.
	key := pbkdf2.Key([]byte("Password"), []byte("NaCl"), 80000, 32, sha256.New)
	fmt.Printf("%x\n", key)
	// Output: 4ddcd8f60b98be21830cee5ef22701f9641a4418d04c0414aeff08876b34ab56
}
