package scrypt_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hotpath/hotpath/scrypt"
)

func ExampleKey_rfc7914() {
	// The third vector of RFC 7914, section 12. For a new key, take 16 random
	// bytes of salt and an N of 131072 or more.
	key, err := scrypt.Key([]byte("pleaseletmein"), []byte("SodiumChloride"), 16384, 8, 1, 32)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%x\n", key)
	// Output: 7023bdcb3afd7348461c06cd81fd38ebfda8fbba904f8e3ea9b543f6545da1f2
}

func ExampleKeyContext() {
	ctx, hangUp := context.WithCancel(context.Background())
	hangUp()
	_, err := scrypt.KeyContext(ctx, []byte("correct horse"), []byte("16 random bytes."), 131072, 8, 1, 32)
	fmt.Println(err)
	// Output: context canceled
}

func ExampleSetMemoryBudget() {
	// Room for two tables of N = 131072 and r = 8. A third call waits its turn.
	previous := scrypt.SetMemoryBudget(256 << 20)

	// Putting the old budget back returns ours.
	fmt.Println(scrypt.SetMemoryBudget(previous)>>20, "MiB")
	// Output: 256 MiB
}
