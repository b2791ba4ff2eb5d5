package digest

import (
	"slices"
	"unsafe"

	"github.com/hotpath/hotpath/internal/crypto/multisha"
	"github.com/hotpath/hotpath/internal/crypto/shortsha"
)

// A Job stands for Sum = MAC.Sum(Message). A nil MAC means plain SHA-256.
type Job struct {
	MAC     *MAC
	Message []byte
	Sum     [32]byte
}

// SumBatch sets the Sum of each job. It hashes up to 16 messages at once, on the
// calling goroutine's core, so it is faster than a loop. Jobs may mix keys and
// lengths, and may share them. No Message may be the Sum of a job in the batch.
func SumBatch(jobs []Job) {
	for some := range slices.Chunk(jobs, multisha.BatchSize) {
		var tally multisha.Tally
		for i := range some {
			tally.Add(len(some[i].Message))
		}
		if multisha.SHA256.Pays(&tally) {
			sumTogether(some)
			continue
		}
		for i := range some {
			some[i].sumAlone()
		}
	}
}

// sumAlone writes the Sum in place, which saves about as much as the tally costs.
func (j *Job) sumAlone() {
	parts := unsafe.Slice(&j.Message, 1) //nolint:gosec // One element.
	switch {
	case j.MAC == nil:
		if !shortsha.Sum(&j.Sum, parts) {
			sumInStdlib(&j.Sum, parts)
		}
	case !shortsha.MAC(&j.Sum, &j.MAC.key, parts):
		macInStdlib(&j.Sum, j.MAC, parts)
	}
}

func sumTogether(jobs []Job) {
	batch := multisha.SHA256.NewBatch()
	defer batch.Close()
	for i := range jobs {
		var key multisha.Key
		if m := jobs[i].MAC; m != nil {
			if m.inner == nil {
				panic(notMadeByNewMAC)
			}
			key.Inner, key.Outer = batch.StateIn(m.inner), batch.StateIn(m.outer)
		}
		batch.Add(&key, nil, jobs[i].Message, nil)
	}
	batch.Run()
	for i := range jobs {
		sum := [32]byte(batch.Sum(i)) // A direct assignment would call memmove.
		jobs[i].Sum = sum
	}
}
