package inflate

import (
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"io"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/hotpath/hotpath/internal/testenv"
)

func compress(text []byte, level int, flushAt int) []byte {
	var message bytes.Buffer
	w := testenv.Must(zlib.NewWriterLevel(&message, level))
	if flushAt > 0 {
		testenv.Must(w.Write(text[:flushAt]))
		_ = w.Flush()
	}
	testenv.Must(w.Write(text[flushAt:]))
	_ = w.Close()
	return message.Bytes()
}

// sample has literals from an alphabet of some size, and matches of every length and distance.
func sample(random *rand.Rand, n int) []byte {
	text, letters := []byte{}, 1+random.IntN(1<<random.IntN(9))
	for len(text) < n {
		if len(text) == 0 || random.IntN(30) > 0 {
			text = append(text, byte(random.IntN(letters)))
			continue
		}
		distance := 1 + random.IntN(len(text))
		for range random.IntN(1 << random.IntN(10)) {
			text = append(text, text[len(text)-distance])
		}
	}
	return text[:n]
}

// agrees fails the test if d accepts a message that compress/zlib refuses or reads differently.
func agrees(t *testing.T, d *Decoder, message []byte) (accepted bool) {
	got, ok := d.Zlib(message)
	if !ok {
		return false
	}
	var want []byte
	r, err := zlib.NewReader(bytes.NewReader(message))
	if err == nil {
		want, err = io.ReadAll(r)
	}
	if err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%x gave %x, want %x, %v", message, got, want, err)
	}
	return true
}

func TestAgreesWithCompressZlib(t *testing.T) {
	random, d := rand.New(rand.NewPCG(1, 2)), new(Decoder)
	for n := range 600 {
		if n >= 400 {
			n = random.IntN(MaxOutput)
		}
		message := compress(sample(random, n), []int{zlib.HuffmanOnly, 0, 1, 6, 9}[random.IntN(5)], random.IntN(2)*random.IntN(n+1))
		if !agrees(t, d, message) && n < 400 {
			t.Fatalf("declined %x", message)
		}
		for range 100 {
			damaged := bytes.Clone(message)
			damaged[random.IntN(min(len(damaged), 1<<random.IntN(13)))] ^= 1 << random.IntN(8)
			agrees(t, d, damaged)
			// The rest of the message is still in the decoder's memory.
			if agrees(t, d, message[:random.IntN(len(message))]) {
				t.Fatalf("accepted part of %x", message)
			}
		}
	}
}

// The C library chooses blocks and codes differently from Go, and is what writes the cookies.
func TestAcceptsWhatPythonWrites(t *testing.T) {
	random, d := rand.New(rand.NewPCG(3, 4)), new(Decoder)
	var lines []string
	for n := range 1000 {
		lines = append(lines, hex.EncodeToString(sample(random, n)))
	}
	python := exec.CommandContext(t.Context(), testenv.Program(t, "python3"), "-c", "import sys, zlib\nfor line in sys.stdin: print(zlib.compress(bytes.fromhex(line)).hex())")
	python.Stdin = strings.NewReader(strings.Join(lines, "\n"))
	messages := strings.Fields(string(testenv.Must(python.Output())))
	for i, want := range lines {
		if got, ok := d.Zlib(testenv.Must(hex.DecodeString(messages[i]))); !ok || hex.EncodeToString(got) != want {
			t.Fatalf("%s gave %x, %v", messages[i], got, ok)
		}
	}
}

func TestLimits(t *testing.T) {
	d := new(Decoder)
	for _, level := range []int{zlib.HuffmanOnly, 6} {
		if !agrees(t, d, compress(make([]byte, MaxOutput), level, 0)) || agrees(t, d, compress(make([]byte, MaxOutput+1), level, 0)) {
			t.Errorf("at level %d, the limit on output is wrong", level)
		}
	}
	overhead := len(compress(make([]byte, 1), 0, 0)) - 1
	if !agrees(t, d, compress(make([]byte, MaxInput-overhead), 0, 0)) || agrees(t, d, compress(make([]byte, MaxInput-overhead+1), 0, 0)) {
		t.Error("the limit on input is wrong")
	}
}

func FuzzZlib(f *testing.F) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, n := range []int{0, 20, 200, 2000} {
		f.Add(compress(sample(random, n), 6, n/2))
	}
	d := new(Decoder)
	f.Fuzz(func(t *testing.T, message []byte) {
		agrees(t, d, message)
		// The fuzzer cannot guess a checksum, so give the message the one for what was decoded.
		if len(message) > 4 {
			right := compress(d.out[:d.written], 0, 0)
			agrees(t, d, append(bytes.Clone(message[:len(message)-4]), right[len(right)-4:]...))
		}
	})
}
