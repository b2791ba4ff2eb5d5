//go:build !amd64 || purego || boringcrypto

package cpu

func detect() features { return features{} }
