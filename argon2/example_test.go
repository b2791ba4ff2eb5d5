package argon2_test

import (
	"context"
	"fmt"
	"time"

	"github.com/hotpath/hotpath/argon2"
)

// For each new password, take 16 bytes from crypto/rand.
var salt = []byte("0123456789abcdef")

func ExampleIDKey() {
	fmt.Printf("%x\n", argon2.IDKey([]byte("correct horse"), salt, 2, 19456, 1, 16))
	// Output: 738db19492bf8697004d143f17f996a8
}

func ExampleIDKeyContext() {
	ctx := context.Background() // in a handler, r.Context()
	key, err := argon2.IDKeyContext(ctx, []byte("correct horse"), salt, 2, 19456, 1, 32)
	fmt.Println(len(key), err)
	// Output: 32 <nil>
}

func ExampleKey() {
	fmt.Printf("%x\n", argon2.Key([]byte("correct horse"), salt, 3, 12288, 1, 16))
	// Output: 8120f80cf51f376bb5814f4222db9ad1
}

func ExampleKeyContext() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	_, err := argon2.KeyContext(ctx, []byte("correct horse"), salt, 1_000_000, 12288, 1, 32)
	fmt.Println(err)
	// Output: context deadline exceeded
}

func ExampleSetMemoryBudget() {
	argon2.SetMemoryBudget(256 << 20) // room for four calls of 64 MiB
	fmt.Println(argon2.SetMemoryBudget(0)>>20, "MiB")
	// Output: 256 MiB
}
