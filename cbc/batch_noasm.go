//go:build !amd64 || purego

package cbc

func interleave([]Job) (done int) { return 0 }
