package cbc_test

import (
	"crypto/rand"
	"fmt"
	"log"

	"github.com/hotpath/hotpath/cbc"
)

func ExampleKey_Encrypt() {
	secret, iv := make([]byte, 32), make([]byte, cbc.BlockSize)
	rand.Read(secret)
	key, err := cbc.NewKey(secret)
	if err != nil {
		log.Fatal(err)
	}

	// Each message gets a new IV, sent in front of it.
	rand.Read(iv)
	message, err := key.Encrypt(iv, iv, []byte("sixteen bytes..."))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(message), "bytes: the IV, the text and a block of padding")

	// A real receiver authenticates the message before it does this.
	plaintext, err := key.Decrypt(nil, message[:cbc.BlockSize], message[cbc.BlockSize:])
	fmt.Printf("%s %v\n", plaintext, err)
	// Output:
	// 48 bytes: the IV, the text and a block of padding
	// sixteen bytes... <nil>
}

func ExampleKey_NewEncrypter() {
	secret, iv := make([]byte, 16), make([]byte, cbc.BlockSize)
	rand.Read(secret)
	rand.Read(iv)
	key, err := cbc.NewKey(secret)
	if err != nil {
		log.Fatal(err)
	}

	// Two calls that carry the chain on equal one call on the whole.
	text := []byte("the first block,then the second.")
	encrypter := key.NewEncrypter(iv)
	encrypter.CryptBlocks(text[:16], text[:16])
	encrypter.CryptBlocks(text[16:], text[16:])

	key.NewDecrypter(iv).CryptBlocks(text, text)
	fmt.Printf("%s\n", text)
	// Output: the first block,then the second.
}

func ExampleEncryptBatch() {
	message := []byte("to every client!") // whole blocks

	var jobs []cbc.Job
	var clients []*cbc.Decrypter
	for range 3 {
		secret, iv := make([]byte, 32), make([]byte, cbc.BlockSize)
		rand.Read(secret)
		rand.Read(iv)
		key, err := cbc.NewKey(secret)
		if err != nil {
			log.Fatal(err)
		}
		jobs = append(jobs, cbc.Job{Mode: key.NewEncrypter(iv), Dst: make([]byte, len(message)), Src: message})
		clients = append(clients, key.NewDecrypter(iv))
	}
	cbc.EncryptBatch(jobs)

	for i, job := range jobs {
		clients[i].CryptBlocks(job.Dst, job.Dst)
		fmt.Printf("%s\n", job.Dst)
	}
	// Output:
	// to every client!
	// to every client!
	// to every client!
}
