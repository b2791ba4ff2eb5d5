// Command cbcloop encrypts with a CBC loop that calls cipher.Block for every
// block, and writes a CPU profile of it for `hotpath profile --asm`.
package main

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"flag"
	"log"
	"os"
	"runtime/pprof"
	"time"
)

//go:noinline
func encrypt(block cipher.Block, dst, src, iv []byte) {
	for at := 0; at < len(src); at += aes.BlockSize {
		for i := range aes.BlockSize {
			dst[at+i] = src[at+i] ^ iv[i]
		}
		iv = dst[at : at+aes.BlockSize]
		block.Encrypt(iv, iv)
	}
}

func main() {
	path := flag.String("o", "cbcloop.pprof", "`file` for the profile")
	duration := flag.Duration("duration", 5*time.Second, "how long to encrypt")
	flag.Parse()
	block, err1 := aes.NewCipher(make([]byte, 32))
	file, err2 := os.Create(*path)
	if err := errors.Join(err1, err2); err != nil {
		log.Fatal(err)
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		log.Fatal(err)
	}
	dst, src, iv := make([]byte, 16<<10), make([]byte, 16<<10), make([]byte, aes.BlockSize)
	for start := time.Now(); time.Since(start) < *duration; {
		encrypt(block, dst, src, iv)
	}
	pprof.StopCPUProfile()
	if err := file.Close(); err != nil {
		log.Fatal(err)
	}
}
