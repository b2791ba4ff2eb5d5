// Command verify is a stranger's program. It takes a stored hash, and says of each password whether it matches.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/hotpath/hotpath/password"
)

func main() {
	for _, given := range os.Args[2:] {
		ok, err := password.Verify(context.Background(), os.Args[1], given)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(ok)
	}
}
