package cbc_test

import (
	"crypto/cipher"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"log"
	"slices"

	"github.com/hotpath/hotpath/cbc"
)

func random(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}

func randomKey() *cbc.Key {
	key, err := cbc.NewKey(random(32))
	if err != nil {
		log.Fatal(err)
	}
	return key
}

func ExampleNewKey() {
	secret := make([]byte, 32) // AES-256
	rand.Read(secret)
	_, err := cbc.NewKey(secret)
	fmt.Println(err)

	_, err = cbc.NewKey([]byte("a password is not a key"))
	fmt.Println(err)
	// Output:
	// <nil>
	// cbc: key is 23 bytes, want 16, 24 or 32
}

func ExampleKey_Encrypt() {
	key := randomKey()

	// Each message gets a new IV, sent in front of it.
	iv := random(cbc.BlockSize)
	message, err := key.Encrypt(iv, iv, []byte("sixteen bytes..."))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(message), "bytes: the IV, the text and a block of padding")
	// Output: 48 bytes: the IV, the text and a block of padding
}

func ExampleKey_Decrypt() {
	// From: printf hello | openssl enc -aes-128-cbc -K SECRET -iv IV
	secret, _ := hex.DecodeString("2b7e151628aed2a6abf7158809cf4f3c")
	iv, _ := hex.DecodeString("000102030405060708090a0b0c0d0e0f")
	ciphertext, _ := hex.DecodeString("d8666ea8aad65cc08354b4bc43d4ff56")
	key, err := cbc.NewKey(secret)
	if err != nil {
		log.Fatal(err)
	}

	// A real receiver authenticates the IV and ciphertext before it does this.
	plaintext, err := key.Decrypt(nil, iv, ciphertext)
	fmt.Printf("%s %v\n", plaintext, err)
	// Output: hello <nil>
}

func ExampleKey_EncryptPadded() {
	key, iv := randomKey(), random(cbc.BlockSize)
	for _, padding := range []cbc.Padding{cbc.Zeros, cbc.ANSIX923, cbc.PKCS7Block32} {
		ciphertext, err := key.EncryptPadded(nil, iv, []byte("hello"), padding)
		if err != nil {
			log.Fatal(err)
		}
		// A stream leaves the padding on.
		key.NewDecrypter(iv).CryptBlocks(ciphertext, ciphertext)
		fmt.Printf("%x\n", ciphertext)
	}
	// Output:
	// 68656c6c6f0000000000000000000000
	// 68656c6c6f000000000000000000000b
	// 68656c6c6f1b1b1b1b1b1b1b1b1b1b1b1b1b1b1b1b1b1b1b1b1b1b1b1b1b1b1b
}

func ExampleKey_DecryptPadded() {
	// A WeCom callback. Check its msg_signature before you decrypt it.
	secret, _ := hex.DecodeString("c1230edc1a0e527715d025734be88660595a588e576cdfcddb919ca5f0224c67")
	ciphertext, _ := hex.DecodeString("3e8fdeb5497f9dd257e9e50bcc6aeac200621b2b85df2bede0a3b43957f75b32" +
		"652f489ca67cf0d5a046d15157ea5c7f3ab5e3124ce6b313c9f31be865b622c7")
	key, err := cbc.NewKey(secret)
	if err != nil {
		log.Fatal(err)
	}

	// WeCom's IV is the start of the key.
	plaintext, err := key.DecryptPadded(nil, secret[:cbc.BlockSize], ciphertext, cbc.PKCS7Block32)
	if err != nil || len(plaintext) < 20 {
		log.Fatal("not a WeCom message")
	}
	// The message and the receiver's ID follow 16 random bytes and the message's length.
	fmt.Printf("%s\n", plaintext[20:])
	// Output: <xml>hi</xml>corp0001
}

func ExampleKey_NewEncrypter() {
	key, iv := randomKey(), random(cbc.BlockSize)

	// In place of cipher.NewCBCEncrypter(block, iv).
	var mode cipher.BlockMode = key.NewEncrypter(iv)
	text := []byte("one whole block.")
	mode.CryptBlocks(text, text)

	key.NewDecrypter(iv).CryptBlocks(text, text)
	fmt.Printf("%s\n", text)
	// Output: one whole block.
}

func ExampleKey_NewDecrypter() {
	key, iv := randomKey(), random(cbc.BlockSize)
	text := []byte("one whole block.")
	key.NewEncrypter(iv).CryptBlocks(text, text)

	// In place of cipher.NewCBCDecrypter(block, iv).
	var mode cipher.BlockMode = key.NewDecrypter(iv)
	mode.CryptBlocks(text, text)
	fmt.Printf("%s\n", text)
	// Output: one whole block.
}

func ExampleEncrypter_CryptBlocks() {
	key, iv := randomKey(), random(cbc.BlockSize)
	text := []byte("the first block,then the second.")

	// Two calls that carry the chain on equal one call on the whole.
	encrypter := key.NewEncrypter(iv)
	size := encrypter.BlockSize()
	encrypter.CryptBlocks(text[:size], text[:size])
	encrypter.CryptBlocks(text[size:], text[size:])

	key.NewDecrypter(iv).CryptBlocks(text, text)
	fmt.Printf("%s\n", text)
	// Output: the first block,then the second.
}

func ExampleDecrypter_CryptBlocks() {
	key, iv := randomKey(), random(cbc.BlockSize)
	stream := []byte("the first block,then the second.")
	key.NewEncrypter(iv).CryptBlocks(stream, stream)

	// Blocks can be decrypted as they arrive.
	decrypter := key.NewDecrypter(iv)
	for block := range slices.Chunk(stream, decrypter.BlockSize()) {
		decrypter.CryptBlocks(block, block)
		fmt.Printf("%s\n", block)
	}
	// Output:
	// the first block,
	// then the second.
}

func ExampleEncrypter_SetIV() {
	encrypter := randomKey().NewEncrypter(random(cbc.BlockSize))
	message := []byte("the same message")

	// One Encrypter serves a connection, with a new IV for each message.
	var sent [2][cbc.BlockSize]byte
	for i := range sent {
		encrypter.SetIV(random(cbc.BlockSize))
		encrypter.CryptBlocks(sent[i][:], message)
	}
	fmt.Println("they look alike:", sent[0] == sent[1])
	// Output: they look alike: false
}

func ExampleDecrypter_SetIV() {
	key := randomKey()
	decrypter := key.NewDecrypter(make([]byte, cbc.BlockSize))

	for _, text := range []string{"the first frame.", "and another one."} {
		iv, frame := random(cbc.BlockSize), []byte(text)
		key.NewEncrypter(iv).CryptBlocks(frame, frame)

		// Each frame comes with its own IV.
		decrypter.SetIV(iv)
		decrypter.CryptBlocks(frame, frame)
		fmt.Printf("%s\n", frame)
	}
	// Output:
	// the first frame.
	// and another one.
}

func ExampleEncryptBatch() {
	message := []byte("to every client!") // whole blocks

	var jobs []cbc.Job
	var clients []*cbc.Decrypter
	for range 3 {
		key, iv := randomKey(), random(cbc.BlockSize)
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
