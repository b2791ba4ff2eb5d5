package cpu

import "crypto/fips140"

// ValidatedModule is set when the standard library's validated module must run
// each algorithm whole: its modes and HMAC as well as its primitives.
var ValidatedModule = fips140.Enabled() || boringCrypto
