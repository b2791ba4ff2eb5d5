//go:build !amd64 || purego

package cpu

func detectOneShot() bool { return false }
