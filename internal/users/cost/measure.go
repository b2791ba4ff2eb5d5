package cost

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/hotpath/hotpath/internal/crypto/lanes"
	"github.com/hotpath/hotpath/password"
)

// medianTime has so many callers hash once each: first to warm the memory up,
// and then three times on the clock.
func medianTime(ctx context.Context, config password.Config, callers int) (time.Duration, error) {
	hasher, err := password.New(config)
	if err != nil {
		return 0, err
	}
	var times [4]time.Duration
	for i := range times {
		start := time.Now()
		if err := lanes.Each(callers, callers, func(int) error { return hasher.VerifyUnknown(ctx, "password") }); err != nil {
			return 0, err
		}
		times[i] = max(time.Since(start), 1)
	}
	slices.Sort(times[1:])
	return times[2], nil
}

// CoreSeconds measures the time that a unit of [Work] takes of one core, for
// hashes like info, while logins keep every core busy. info must not be weak.
//
// To be quick it runs a cheaper hash of the same memory, since time is in
// proportion to the rest of the cost.
func CoreSeconds(ctx context.Context, info password.Info) (float64, error) {
	var method string
	var perCore int // callers, enough to fill the lanes
	switch info.Algorithm {
	case "pbkdf2":
		info.Iterations, perCore = 40_000, 16
		method = fmt.Sprintf("pbkdf2:%s:%d", info.Digest, info.Iterations)
	case "scrypt":
		info.N, info.R, info.P, perCore = 1<<bits.Len(uint(max(info.N*info.R/8, 1024)/2)), 8, 1, 12
		method = fmt.Sprintf("scrypt:%d:8:1", info.N)
	case "bcrypt":
		info.Cost, perCore = 8, 4
		method = fmt.Sprintf("bcrypt:%d", info.Cost)
	default:
		info.Passes, perCore = min(info.Passes, 4), 2
		method = fmt.Sprintf("argon2id:%d:%d:%d", info.Memory>>10, info.Passes, info.P)
	}
	elapsed, err := medianTime(ctx, password.Config{Method: method}, perCore*lanes.Cores())
	return elapsed.Seconds() / float64(perCore) / Work(info), err
}
