package cpu

import "os"

// OneShotSHA256 is set when short messages go to the one-shot SHA-NI kernel.
// Whatever leaves PBKDF2 to the standard library, FIPS 140 mode included, does
// the same here.
var OneShotSHA256 = detectOneShot() && SHA256 != Stdlib && !switchedOff(os.Getenv("GODEBUG"), "sha", "avx")
