package digest_test

import (
	"fmt"

	"github.com/hotpath/hotpath/digest"
)

func ExampleSum256() {
	fmt.Printf("%x\n", digest.Sum256("ab", "c"))
	fmt.Printf("%x\n", digest.Sum256([]byte("a"), []byte("bc")))
	// Output:
	// ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad
	// ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad
}

func ExampleVerify() {
	const salt = "the service's salt"
	stored := digest.Sum256("a random token", salt)

	fmt.Println(digest.Verify(stored, "a random token", salt))
	fmt.Println(digest.Verify(stored, "another token", salt))
	// Output:
	// true
	// false
}

func ExampleMAC() {
	mac := digest.NewMAC([]byte("use 32 bytes from crypto/rand..."))

	// Only the last part varies in length, so the parts cannot be confused.
	tag := mac.SumString("session:", "alice")

	fmt.Println(mac.VerifyString(tag, "session:", "alice"))
	fmt.Println(mac.VerifyString(tag, "session:", "bob"))
	// Output:
	// true
	// false
}
