package argon2_test

import (
	"fmt"

	"github.com/hotpath/hotpath/argon2"
)

func ExampleIDKey() {
	salt := []byte("0123456789abcdef") // Use 16 bytes from crypto/rand.
	fmt.Printf("%x\n", argon2.IDKey([]byte("correct horse"), salt, 2, 19456, 1, 16))
	// Output: 738db19492bf8697004d143f17f996a8
}
