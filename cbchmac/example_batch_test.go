package cbchmac_test

import (
	"crypto/cipher"
	"crypto/rand"
	"fmt"
	"log"

	"github.com/hotpath/hotpath/cbchmac"
)

func newPeer() cipher.AEAD {
	key := make([]byte, 32)
	rand.Read(key)
	peer, err := cbchmac.New(key)
	if err != nil {
		log.Fatal(err)
	}
	return peer
}

func ExampleSealBatch() {
	// One message goes to many peers, each under its own key.
	jobs := make([]cbchmac.Job, 100)
	for i := range jobs {
		jobs[i] = cbchmac.Job{AEAD: newPeer(), Src: []byte("market closed")}
	}
	cbchmac.SealBatch(jobs)
	fmt.Println(len(jobs[99].Dst), "bytes")
	// Output: 48 bytes
}

func ExampleOpenBatch() {
	peer := newPeer()
	jobs := []cbchmac.Job{{AEAD: peer, Src: peer.Seal(nil, nil, []byte("hello"), nil)}, {AEAD: peer, Src: make([]byte, 48)}}
	cbchmac.OpenBatch(jobs)
	for _, job := range jobs {
		fmt.Printf("%q %v\n", job.Dst, job.Err)
	}
	// Output:
	// "hello" <nil>
	// "" cbchmac: message authentication failed
}
