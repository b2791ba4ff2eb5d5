//go:build !purego

package aescbc

import (
	"bytes"
	"crypto/aes"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
	"github.com/hotpath/hotpath/internal/testenv"
)

// Package cbc holds every kernel against the standard library. This checks what
// it cannot see: that unrelated streams do fill the lanes, and the wipe.
func TestLanesFillMatchTheTwinAndWipe(t *testing.T) {
	testenv.EachAESKernel(t, func(t *testing.T) {
		width := map[cpu.AESKernel]int{cpu.AESNI: 8, cpu.VAES: 16}[cpu.AES]
		if width == 0 {
			return
		}
		random := rand.New(rand.NewPCG(1, 97))
		shared := testenv.RandomBytes(random, 5000)
		var lanes Lanes
		var got, want [][]byte
		for lanes.Open(); !lanes.Full(); {
			secret, iv := testenv.RandomBytes(random, 16+8*random.IntN(3)), [BlockSize]byte(testenv.RandomBytes(random, BlockSize))
			src := shared[:BlockSize*(1+random.IntN(300))]
			got, want = append(got, make([]byte, len(src))), append(want, make([]byte, len(src)))
			block, err := aes.NewCipher(secret)
			key := new(Key)
			if err != nil || key.Set(secret) != nil {
				t.Fatal("bad key")
			}
			stream := key.NewEncrypter(&iv)
			if !lanes.Add(&stream, got[len(got)-1], src) {
				t.Fatal("refused a job that shares only its input")
			}
			encryptGeneric(block, &iv, want[len(want)-1], src)
		}
		for !lanes.Empty() {
			lanes.Advance()
		}
		if len(got) != width || !bytes.Equal(bytes.Join(got, nil), bytes.Join(want, nil)) {
			t.Errorf("wrong output from %d lanes", len(got))
		}
		if lanes.Close(); lanes.table != [len(lanes.table)]byte{} {
			t.Error("round keys are left")
		}
	})
}

func TestSizes(t *testing.T) {
	if key, stream, lane := unsafe.Sizeof(Key{}), unsafe.Sizeof(Stream{}), unsafe.Sizeof(lane{}); key != 4*cacheLine || stream != 32 || lane != 64 {
		t.Errorf("a Key is %d bytes, a Stream %d and a lane %d", key, stream, lane)
	}
}
