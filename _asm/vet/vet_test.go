package vet

import "testing"

func TestSource(t *testing.T) {
	for body, ok := range map[string]bool{
		"f(SB)\n\tVPXOR X15, X1, X2\n\tRET":                      true,
		"f(SB)\n\tVPXOR X16, X1, X2\n\tRET":                      false,
		"f(SB)\n\tVPXOR Y1, Y1, Y31\n\tVZEROUPPER\n\tRET":        false,
		"f(SB)\n\tVPXOR Y1, Y1, Y2\n\tRET":                       false,
		"fAVX512(SB)\n\tVPXORD Z1, Z1, Z31\n\tVZEROUPPER\n\tRET": true,
	} {
		if err := Source("\nTEXT ·" + body); (err == nil) != ok {
			t.Errorf("%q: got %v, want accepted = %v", body, err, ok)
		}
	}
}
