package benchmarks

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	xbcrypt "golang.org/x/crypto/bcrypt"

	"github.com/hotpath/hotpath/bcrypt"
	"github.com/hotpath/hotpath/internal/testenv"
)

// bcryptHashes checks a stored hash for each of so many callers' passwords.
func bcryptHashes(cost, callers int) (ours, theirs hashFunc) {
	var stored sync.Map
	var writers sync.WaitGroup
	for caller := range callers {
		password := callersPassword(caller)
		writers.Go(func() { stored.Store(string(password), testenv.Must(bcrypt.GenerateFromPassword(password, cost))) })
	}
	writers.Wait()
	with := func(compare func(hash, password []byte) error) hashFunc {
		return func(password []byte) ([]byte, error) {
			hash, _ := stored.Load(string(password))
			return hash.([]byte), compare(hash.([]byte), password)
		}
	}
	return with(bcrypt.CompareHashAndPassword), with(xbcrypt.CompareHashAndPassword)
}

// Set HOTPATH_BCRYPT=go-x4 for the plain Go kernel.
func BenchmarkBcrypt(b *testing.B) {
	const cost = 10
	for _, c := range []crowd{{1, 1}, {1, 4}, {1, 32}} {
		b.Run(fmt.Sprintf("%d/callers=%d", cost, c.callers), func(b *testing.B) {
			ours, theirs := bcryptHashes(cost, c.callers)
			rivals := append(c.inGo(b, ours, theirs), c.inPython(b, [][2]string{{"libxcrypt", "bcrypt"}}, cost)...)
			reportRatios(b, "best", slices.Min, alternate(b, "ms/hash", rivals...), rivals)
		})
	}
}
