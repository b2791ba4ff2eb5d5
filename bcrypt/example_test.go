package bcrypt_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hotpath/hotpath/bcrypt"
)

var stored = []byte("$2b$05$vBLhYPoYM7ljMR/IfrdCy.A4wAcaNPRMZOww6Eyd2DTaS3a4c1orG")

func ExampleGenerateFromPassword() {
	hash, err := bcrypt.GenerateFromPassword([]byte("correct horse"), bcrypt.DefaultCost)
	fmt.Printf("%.7s %v\n", hash, err)
	// Output: $2a$10$ <nil>
}

func ExampleGenerateFromPasswordContext() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	_, err := bcrypt.GenerateFromPasswordContext(ctx, []byte("correct horse"), bcrypt.MaxCost)
	fmt.Println(err)
	// Output: context deadline exceeded
}

func ExampleCompareHashAndPassword() {
	fmt.Println(bcrypt.CompareHashAndPassword(stored, []byte("correct horse")))
	// Output: <nil>
}

func ExampleCompareHashAndPasswordContext() {
	ctx := context.Background() // in a handler, r.Context()
	switch err := bcrypt.CompareHashAndPasswordContext(ctx, stored, []byte("battery staple")); {
	case err == nil:
		fmt.Println("welcome")
	case errors.Is(err, bcrypt.ErrMismatchedHashAndPassword):
		fmt.Println("wrong password")
	default:
		fmt.Println("not checked:", err)
	}
	// Output: wrong password
}

func ExampleCost() {
	fmt.Println(bcrypt.Cost(stored))
	// Output: 5 <nil>
}
