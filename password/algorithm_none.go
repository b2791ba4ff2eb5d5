package password

import "context"

// noAlgorithm marks a user who has no password.
type noAlgorithm struct{ noCosts }

func (noAlgorithm) traits() traits { return traits{name: "none"} }

func (noAlgorithm) verify(context.Context, *Hasher, record, string) (bool, error) { return false, nil }

func (r record) hasPassword() bool { return r.algorithm != noAlgorithm{} }
