package pbkdf2

import (
	"context"
	"crypto/hmac"
	"crypto/subtle"
	"encoding/binary"
	"hash"

	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

// portableSlice iterations take 0.1 to 0.3 ms with SHA-512, or with SHA-256 on
// a CPU without the SHA extensions.
const portableSlice = 192

// portableKey is PBKDF2 over crypto/hmac. It exists because crypto/pbkdf2
// cannot be stopped part way.
func portableKey(ctx context.Context, h func() hash.Hash, password string, salt []byte, iter, keyLength int) ([]byte, error) {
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
		lanes.Solo(ctx, max(iter, 1)-1, portableSlice, func(steps int) {
			for range steps {
				mac.Reset()
				mac.Write(u)
				u = mac.Sum(u[:0])
				subtle.XORBytes(sum, sum, u)
			}
		})
		if err := ctx.Err(); err != nil {
			clear(derived)
			return nil, err
		}
	}
	return derived[:keyLength], nil
}
