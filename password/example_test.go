package password_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hotpath/hotpath/password"
)

const stored = "pbkdf2:sha256:260000$TmJ2g0kUIfO861NV$cb6e7552ffda007917722a58850f0822c415cbd7dc8ce121a174f1b11d1ce8f7"

func ExampleVerify() {
	fmt.Println(password.Verify(context.Background(), stored, "correct horse"))
	fmt.Println(password.Verify(context.Background(), stored, "wrong horse"))
	fmt.Println(password.Verify(context.Background(), stored[:80], "correct horse"))
	// Output:
	// true <nil>
	// false <nil>
	// false password: malformed hash: truncated, as by a narrow column: the digest has 42 characters and pbkdf2:sha256:260000 needs 64
}

func ExampleHash() {
	hash, err := password.Hash(context.Background(), "correct horse")
	fmt.Println(hash[:17], len(hash), err)
	// Output: scrypt:32768:8:1$ 162 <nil>
}

func ExampleInspect() {
	info, err := password.Inspect(stored)
	fmt.Println(info.Algorithm, info.Digest, info.Iterations, err)
	// Output: pbkdf2 sha256 260000 <nil>
}

func ExampleHasher() {
	// Every werkzeug from 0.9 on reads this method, so Flask can share the table.
	hasher, err := password.New(password.Config{Method: "pbkdf2:sha256:600000"})
	if err != nil {
		log.Fatal(err)
	}
	users := map[string]string{"demo": stored}

	login := func(ctx context.Context, name, given string) (bool, error) {
		hash, known := users[name]
		if !known {
			return false, hasher.VerifyUnknown(ctx, given)
		}
		ok, upgraded, err := hasher.VerifyAndUpgrade(ctx, hash, given)
		if upgraded != "" {
			users[name] = upgraded
		}
		return ok, err
	}

	fmt.Println(login(context.Background(), "nobody", "correct horse"))
	fmt.Println(login(context.Background(), "demo", "correct horse"))
	fmt.Println(users["demo"][:20])
	// Output:
	// false <nil>
	// true <nil>
	// pbkdf2:sha256:600000
}
