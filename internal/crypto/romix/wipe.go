package romix

import "slices"

const (
	// A clear cannot be preempted, so it gets 256 KiB at a time.
	wipeChunk = 256 << 10 / BlockSize
	// Below 8 MiB a table is better left in the cache for its next use.
	minUncachedWipe = 8 << 20 / BlockSize
)

// Wipe sets blocks to zero.
func Wipe(blocks []Block) {
	for chunk := range slices.Chunk(blocks, wipeChunk) {
		wipe(chunk, len(blocks) >= minUncachedWipe)
	}
}
