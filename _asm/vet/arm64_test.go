package vet

import "testing"

func TestARM64(t *testing.T) {
	const wipe = "\n\t// Wipe the registers.\n\tVMOVI $0, V0.B16\n\tVMOVI $0, V1.B16\n\tVMOVI $0, V2.B16\n\tVMOVI $0, V3.B16\n\tVMOVI $0, V11.B16"
	for body, ok := range map[string]bool{
		"f(SB)\n\tADD R17, R19, R26":                       true,
		"f(SB)\n\tADD R17, R18, R26":                       false,
		"f(SB)\n\tMOVD 8(R27), R0":                         false,
		"f(SB)\n\tMOVD R0, g":                              false,
		"f(SB)\n\tLDP (R0), (R29, R30)":                    false,
		"f(SB)\n\tFMOVQ (R0), F3":                          true,
		"f(SB)\n\tFMOVQ (R0), F4":                          false,
		"fSHA2(SB)\n\tSHA256H V0.S4, V1, V2":               true,
		"fSHA2(SB)\n\tSHA512H V0.D2, V1, V2":               false,
		"fAES(SB)\n\tVEOR3 V0.B16, V1.B16, V2.B16, V3.B16": false,

		"encryptAES(SB)\n\tAESE V0.B16, V1.B16\n\tAESMC V1.B16, V1.B16":                          true,
		"encryptAES(SB)\n\tAESE V0.B16, V1.B16\n\tAESMC V1.B16, V2.B16":                          false,
		"decryptAES(SB)\n\tAESD V0.B16, V1.B16\n\tAESD V0.B16, V11.B16\n\tAESIMC V1.B16, V1.B16": false,
	} {
		if err := ARM64("\nTEXT ·" + body + wipe); (err == nil) != ok {
			t.Errorf("%q: got %v, want accepted = %v", body, err, ok)
		}
	}
}
