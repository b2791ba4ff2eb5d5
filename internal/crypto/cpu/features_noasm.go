//go:build !(amd64 || arm64) || purego

package cpu

var godebugNames map[string]Features

func detect() Features { return 0 }
