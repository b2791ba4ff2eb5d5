package password

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
)

// plainAlgorithm does no hashing: the record's key is the password.
type plainAlgorithm struct{ noCosts }

func (plainAlgorithm) traits() traits { return traits{name: "plain", weak: true, instant: true} }

// verify compares digests, because a comparison of the passwords themselves
// would return early if their lengths differed.
func (plainAlgorithm) verify(_ context.Context, _ *Hasher, r record, password string) (bool, error) {
	given, stored := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(r.key))
	return subtle.ConstantTimeCompare(given[:], stored[:]) == 1, nil
}
