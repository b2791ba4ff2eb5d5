package shortsha

import (
	"crypto/sha256"
	"math"
	"testing"
	"unsafe"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
)

// Package digest tests the results. It cannot see which path gave them.
func TestTakesExactlyWhatFits(t *testing.T) {
	if !cpu.OneShotSHA256 {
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
	if hashSHANI(new([sha256.Size]byte), &initial, nil, (*byte)(unsafe.Pointer(&headers[0])), len(headers), int(unsafe.Sizeof(headers[0]))) {
		t.Error("took lengths whose sum wraps round")
	}
}
