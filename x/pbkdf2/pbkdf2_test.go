package pbkdf2_test

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"hash"
	"testing"

	xcrypto "golang.org/x/crypto/pbkdf2"

	"github.com/hotpath/hotpath/x/pbkdf2"
)

func TestMatchesXCrypto(t *testing.T) {
	for _, h := range []func() hash.Hash{sha256.New, sha256.New224, sha1.New} {
		for _, iter := range []int{0, 1, 100} {
			for _, keyLen := range []int{-1, 0, 1, 32, 70} {
				outcome := func(key func([]byte, []byte, int, int, func() hash.Hash) []byte) (s string) {
					defer func() { s += fmt.Sprint(" panic: ", recover()) }()
					return fmt.Sprintf("%x", key([]byte("password"), []byte("salt"), iter, keyLen, h))
				}
				if got, want := outcome(pbkdf2.Key), outcome(xcrypto.Key); got != want {
					t.Errorf("iter %d, length %d: got %s, want %s", iter, keyLen, got, want)
				}
			}
		}
	}
}

func ExampleKey() {
	fmt.Printf("%x\n", pbkdf2.Key([]byte("Password"), []byte("NaCl"), 80000, 16, sha256.New))
	// Output: 4ddcd8f60b98be21830cee5ef22701f9
}
