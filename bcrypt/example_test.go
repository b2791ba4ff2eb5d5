package bcrypt_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/hotpath/hotpath/bcrypt"
)

func Example() {
	hash, err := bcrypt.GenerateFromPassword([]byte("correct horse"), bcrypt.DefaultCost)
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background() // in a handler, r.Context()
	switch err := bcrypt.CompareHashAndPasswordContext(ctx, hash, []byte("battery staple")); {
	case err == nil:
		fmt.Println("welcome")
	case errors.Is(err, bcrypt.ErrMismatchedHashAndPassword):
		fmt.Println("wrong password")
	default:
		fmt.Println("not checked:", err)
	}
	// Output: wrong password
}
