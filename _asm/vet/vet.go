// Package vet checks generated assembly for faults that a test on an AVX-512
// machine, or under QEMU, would not show.
package vet

import (
	"fmt"
	"os"
	"regexp"
	"strings"
)

var (
	needsAVX512  = regexp.MustCompile(`\b([XY](1[6-9]|2\d|3[01])|Z\d+|K[0-7])\b`)
	dirtiesUpper = regexp.MustCompile(`\b[YZ]\d+\b`)
)

// File runs [Source] on the file at path.
func File(path string) error {
	source, err := os.ReadFile(path) //nolint:gosec // The generator names its own output.
	if err != nil {
		return err
	}
	return Source(string(source))
}

// Source fails if a function uses an AVX-512 register without saying so in
// its name (avo hands them out when it runs short), or uses wide registers and
// returns without VZEROUPPER.
func Source(source string) error {
	for _, function := range strings.Split(source, "\nTEXT ·")[1:] {
		name, body, _ := strings.Cut(function, "(")
		if register := needsAVX512.FindString(body); register != "" && !strings.Contains(name, "AVX512") {
			return fmt.Errorf("%s uses %s, which needs AVX-512", name, register)
		}
		if dirtiesUpper.MatchString(body) && strings.Count(body, "\tRET") != strings.Count(body, "VZEROUPPER\n\tRET") {
			return fmt.Errorf("%s returns without VZEROUPPER", name)
		}
	}
	return nil
}
