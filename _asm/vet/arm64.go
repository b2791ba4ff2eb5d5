package vet

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	reserved = regexp.MustCompile(`\b(R18|R18_PLATFORM|R27|R28|g|R29|R30|LR)\b`)
	vectors  = regexp.MustCompile(`\b[VF](\d+)\b`)
	mixes    = regexp.MustCompile(`(?m)^(.*)\n\s*AESI?MC\s+(\S+), (\S+)$`)
	// extensions has the instructions that need each word in a function's name.
	extensions = map[string]*regexp.Regexp{
		"AES":    regexp.MustCompile(`\tAES\w+`),
		"SHA1":   regexp.MustCompile(`\tSHA1\w+`),
		"SHA2":   regexp.MustCompile(`\tSHA256\w+`),
		"SHA512": regexp.MustCompile(`\tSHA512\w+`),
		"SHA3":   regexp.MustCompile(`\tV(EOR3|BCAX|XAR|RAX1)`),
	}
)

// ARM64 checks for faults that QEMU on Linux would not show. It fails if a function
// uses a register that Go, macOS or Windows reserves, uses an extension without
// saying so in its name, leaves a vector register unwiped, or splits an AES round so
// that a core cannot fuse it.
func ARM64(source string) error {
	for _, function := range strings.Split(source, "\nTEXT ·")[1:] {
		name, body, _ := strings.Cut(function, "(")
		if register := reserved.FindString(body); register != "" {
			return fmt.Errorf("%s uses %s, which is reserved", name, register)
		}
		for extension, instructions := range extensions {
			if instructions.MatchString(body) && !strings.Contains(name, extension) {
				return fmt.Errorf("%s needs the %s extension", name, extension)
			}
		}
		for _, match := range vectors.FindAllStringSubmatch(body, -1) {
			if _, wipe, _ := strings.Cut(body, "// Wipe the registers."); !strings.Contains(wipe, "$0, V"+match[1]+".B16") {
				return fmt.Errorf("%s does not wipe V%s", name, match[1])
			}
		}
		if !strings.HasPrefix(name, "encrypt") && !strings.HasPrefix(name, "decrypt") {
			continue
		}
		for _, match := range mixes.FindAllStringSubmatch(body, -1) {
			before, from, to := match[1], match[2], match[3]
			if from != to || !strings.HasPrefix(before, "\tAES") || !strings.HasSuffix(before, " "+from) {
				return fmt.Errorf("%s mixes the columns of %s apart from the rest of the round", name, from)
			}
		}
	}
	return nil
}
