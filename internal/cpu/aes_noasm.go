//go:build !amd64 || purego

package cpu

func detectAES() aesFeatures { return aesFeatures{} }
