package benchmarks

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"math/rand/v2"
	"testing"

	"github.com/hotpath/hotpath/cbc"
	"github.com/hotpath/hotpath/internal/testenv"
)

// A batchWork is one message for each of many streams. Every stream has its own
// key, source and destination.
type batchWork struct {
	name    string
	streams int
	size    int
	// turnMiB is the amount of data in one turn. After the other rivals' turns, a batch takes
	// about a millisecond to reach its sustained speed.
	turnMiB int
	// mixed picks each key's size at random, and each message's size from 16 bytes to twice size.
	mixed bool
	// shuffled takes the streams in an order unrelated to their places in memory.
	shuffled bool
	// split sends each message as two jobs, one after the other.
	split bool
}

type stdlibJob struct {
	mode     cipher.BlockMode
	dst, src []byte
}

// build makes the same jobs on every call, whatever their type.
func build[J any](w batchWork, newStream func(key, iv []byte) func(dst, src []byte) J) []J {
	source := rand.NewChaCha8([32]byte{})
	random, secret := rand.New(source), make([]byte, aes.BlockSize+32)
	var jobs []J
	for range w.streams {
		keySize, size := 32, w.size
		if w.mixed {
			keySize, size = 16+8*random.IntN(3), aes.BlockSize*(1+random.IntN(2*w.size/aes.BlockSize))
		}
		dst, src := make([]byte, size), make([]byte, size)
		testenv.Must(source.Read(secret))
		testenv.Must(source.Read(src))
		job := newStream(secret[aes.BlockSize:][:keySize], secret[:aes.BlockSize])
		if w.split {
			jobs = append(jobs, job(dst[:size/2], src[:size/2]), job(dst[size/2:], src[size/2:]))
		} else {
			jobs = append(jobs, job(dst, src))
		}
	}
	if w.shuffled {
		random.Shuffle(len(jobs), func(i, j int) { jobs[i], jobs[j] = jobs[j], jobs[i] })
	}
	return jobs
}

func (w batchWork) run(b *testing.B) {
	newStream := func(key, iv []byte) func(dst, src []byte) cbc.Job {
		mode := testenv.Must(cbc.NewKey(key)).NewEncrypter(iv)
		return func(dst, src []byte) cbc.Job { return cbc.Job{Mode: mode, Dst: dst, Src: src} }
	}
	ours, singly := build(w, newStream), build(w, newStream)
	theirs := build(w, func(key, iv []byte) func(dst, src []byte) stdlibJob {
		mode := cipher.NewCBCEncrypter(testenv.Must(aes.NewCipher(key)), iv)
		return func(dst, src []byte) stdlibJob { return stdlibJob{mode, dst, src} }
	})
	passes := max(1, w.turnMiB<<20/(w.streams*w.size))
	alternate(b, "ns/stream",
		timed("hotpath", passes*w.streams, func() {
			for range passes {
				cbc.EncryptBatch(ours)
			}
		}),
		timed("stdlib", passes*w.streams, func() {
			for range passes {
				for i := range theirs {
					theirs[i].mode.CryptBlocks(theirs[i].dst, theirs[i].src)
				}
			}
		}),
		timed("unbatched", passes*w.streams, func() {
			for range passes {
				for i := range singly {
					singly[i].Mode.CryptBlocks(singly[i].Dst, singly[i].Src)
				}
			}
		}))
	for i := range ours {
		if !bytes.Equal(ours[i].Dst, theirs[i].dst) || !bytes.Equal(singly[i].Dst, theirs[i].dst) {
			b.Fatalf("job %d differs from the standard library's", i)
		}
	}
}

func BenchmarkCBCBatch(b *testing.B) {
	for _, w := range []batchWork{
		{name: "64x1KiB", streams: 64, size: 1024},
		{name: "64x1KiB-burst", streams: 64, size: 1024, turnMiB: 2},
		{name: "64x16KiB", streams: 64, size: 16 << 10},
		{name: "8x144B", streams: 8, size: 144},
		{name: "1000x144B", streams: 1000, size: 144},
		{name: "1000x1KiB-split", streams: 1000, size: 1024, split: true},
		{name: "1000xmixed", streams: 1000, size: 512, mixed: true},
		{name: "100000x144B", streams: 100_000, size: 144},
		{name: "100000x144B-shuffled", streams: 100_000, size: 144, shuffled: true},
	} {
		w.turnMiB = cmp.Or(w.turnMiB, 64)
		b.Run(w.name, w.run)
	}
}
