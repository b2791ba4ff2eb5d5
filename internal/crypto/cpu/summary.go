package cpu

// A Use is the kernel that one kind of work runs on.
type Use struct{ Work, Kernel string }

// Summary lists every choice that this process has made.
func Summary() []Use {
	return []Use{
		{"pbkdf2-sha256", string(PBKDF2SHA256.Chosen)}, {"pbkdf2-sha1", string(PBKDF2SHA1.Chosen)}, {"pbkdf2-sha512", string(PBKDF2SHA512.Chosen)},
		{"scrypt", string(Scrypt.Chosen)}, {"digest", DigestKernel()}, {"cbc", AES.String()},
	}
}

// DigestKernel names what hashes tokens.
func DigestKernel() string {
	if OneShotSHA256 {
		return "sha-ni"
	} else if BlockSHA256 {
		return "avx512"
	}
	return string(NoKernel)
}
