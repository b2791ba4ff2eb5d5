package shortsha

import (
	"crypto/hmac"
	"crypto/sha256"
	"math"
	"testing"
	"unsafe"

	"github.com/hotpath/hotpath/internal/testenv"
)

// Package digest puts the messages against guard pages. The states, blocks and
// sums that it passes are on the stack, so this guards those.
func TestStatesStayInBounds(t *testing.T) {
	testenv.EachKernel(t, &Kernels, func(t *testing.T) {
		method := Kernels.Chosen.Impl
		if method == declines {
			t.Skip("not in assembly")
		}
		for _, atEnd := range []bool{false, true} {
			keyState := func(pad byte) *state {
				s, block := testenv.Guard(t, initial, atEnd), testenv.Guard(t, [64]byte{}, atEnd)
				for i := range block {
					block[i] = pad
				}
				compress(method, s, block)
				return s
			}
			inner, outer, sum := keyState(0x36), keyState(0x5c), testenv.Guard(t, [32]byte{}, atEnd)
			part := testenv.Guard(t, "message", atEnd)
			if method == wholeMessage {
				hashMessage(sum, inner, outer, (*byte)(unsafe.Pointer(part)), 1, int(unsafe.Sizeof(*part)))
			} else {
				MACByBlocks(sum, &Key{*inner, *outer, method}, []string{*part})
			}
			want := hmac.New(sha256.New, nil)
			if want.Write([]byte(*part)); !hmac.Equal(sum[:], want.Sum(nil)) {
				t.Errorf("got %x", *sum)
			}
		}
	})
}

// Package digest tests the results. It cannot see which path gave them.
func TestTakesExactlyWhatFits(t *testing.T) {
	if Kernels.Chosen.Impl != wholeMessage {
		t.Skip("no kernel")
	}
	var key Key
	key.Set(new([64]byte), new([64]byte))
	text := make([]byte, 1025)
	for name, c := range map[string]struct {
		parts [][]byte
		fits  bool
	}{
		"nothing":        {nil, true},
		"most bytes":     {[][]byte{text[:1000], text[:24]}, true},
		"too many bytes": {[][]byte{text[:1000], text[:25]}, false},
		"one long part":  {[][]byte{text}, false},
		"most parts":     {make([][]byte, 1024), true},
		"too many parts": {make([][]byte, 1025), false},
	} {
		var sum, tag [sha256.Size]byte
		if Sum(&sum, c.parts) != c.fits || MAC(&tag, &key, c.parts) != c.fits || (sum != [sha256.Size]byte{}) != c.fits {
			t.Errorf("%s: want fits = %v", name, c.fits)
		}
	}

	headers := [][2]uint{{0, math.MaxInt}, {0, math.MaxInt}, {0, 3}}
	if hashMessage(new([sha256.Size]byte), &initial, nil, (*byte)(unsafe.Pointer(&headers[0])), len(headers), int(unsafe.Sizeof(headers[0]))) {
		t.Error("took lengths whose sum wraps round")
	}
}
