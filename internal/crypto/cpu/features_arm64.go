//go:build !purego

package cpu

import syscpu "golang.org/x/sys/cpu"

// The features of arm64.
const (
	NEON Features = 1 << iota // Go does not run without it
	AES
	SHA1
	SHA2
	SHA512
	SHA3
)

var godebugNames = map[string]Features{"aes": AES, "sha1": SHA1, "sha2": SHA2, "sha512": SHA512, "sha3": SHA3}

// detect uses x/sys/cpu because it asks Windows too, which klauspost/cpuid does not.
func detect() Features {
	found, host := NEON, &syscpu.ARM64
	for feature, has := range map[Features]bool{AES: host.HasAES, SHA1: host.HasSHA1, SHA2: host.HasSHA2, SHA512: host.HasSHA512, SHA3: host.HasSHA3} {
		if has {
			found |= feature
		}
	}
	return found
}
