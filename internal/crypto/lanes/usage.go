package lanes

import "sync/atomic"

var filled, offered atomic.Uint64

// Filled returns how many lanes have held a job, summed over every slice of every pool.
func Filled() uint64 { return filled.Load() }

// Offered is [Filled] as it would be if every kernel had always run at its width.
func Offered() uint64 { return offered.Load() }

func countSlices(slices, jobs, width int) {
	filled.Add(uint64(slices * jobs))              //nolint:gosec // They are counts.
	offered.Add(uint64(slices * max(jobs, width))) //nolint:gosec // They are counts.
}
