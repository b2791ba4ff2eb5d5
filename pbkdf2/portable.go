package pbkdf2

import (
	"context"
	"crypto/hmac"
	"crypto/subtle"
	"encoding/binary"
	"hash"
	"reflect"
	"strings"

	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

// portableSlice iterations take 0.1 to 0.3 ms with SHA-512, or with SHA-256 on
// a CPU without the SHA extensions.
const portableSlice = 192

// A runner calls advance until it has done steps, at most slice at a time, unless ctx ends.
type runner func(ctx context.Context, steps, slice int, advance func(steps int)) error

// runnerFor gives the scheduler only Go's own hashes. It runs them on any caller's
// goroutine, so it cannot take code that might block or panic.
func runnerFor(h hash.Hash) runner {
	if t := reflect.TypeOf(h); t.Kind() == reflect.Pointer {
		if from := t.Elem().PkgPath(); strings.HasPrefix(from, "crypto/") || strings.HasPrefix(from, "golang.org/x/crypto/") {
			return lanes.Solo
		}
	}
	return runUnscheduled
}

func runUnscheduled(ctx context.Context, steps, slice int, advance func(steps int)) error {
	for ; steps > 0 && ctx.Err() == nil; steps -= slice {
		advance(min(steps, slice))
	}
	return ctx.Err()
}

// portableKey is PBKDF2 over crypto/hmac. It exists because crypto/pbkdf2
// cannot be stopped part way.
func portableKey(ctx context.Context, run runner, h func() hash.Hash, password string, salt []byte, iter, keyLength int) ([]byte, error) {
	key := []byte(password)
	mac := hmac.New(h, key)
	clear(key)

	size := mac.Size()
	derived := make([]byte, 0, (keyLength+size-1)/size*size)
	u := make([]byte, 0, size)
	defer clear(u[:size])
	for block := uint32(1); len(derived) < keyLength; block++ {
		mac.Reset()
		mac.Write(salt)
		mac.Write(binary.BigEndian.AppendUint32(u[:0], block))
		u = mac.Sum(u[:0])
		derived = append(derived, u...)
		sum := derived[len(derived)-size:]
		err := run(ctx, max(iter, 1)-1, portableSlice, func(steps int) {
			for range steps {
				mac.Reset()
				mac.Write(u)
				u = mac.Sum(u[:0])
				subtle.XORBytes(sum, sum, u)
			}
		})
		if err != nil {
			clear(derived)
			return nil, err
		}
	}
	return derived[:keyLength], nil
}
