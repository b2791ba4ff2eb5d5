//go:build !unix

package testenv

import "testing"

// Guarded returns n bytes. This system's have no guard pages.
func Guarded(_ testing.TB, n int) []byte { return make([]byte, n) }
