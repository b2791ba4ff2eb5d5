package digest_test

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"fmt"

	"github.com/hotpath/hotpath/digest"
)

func ExampleSum256() {
	fmt.Printf("%x\n", digest.Sum256("ab", "c"))
	fmt.Printf("%x\n", digest.Sum256([]byte("a"), []byte("bc")))
	// Output:
	// ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad
	// ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad
}

func ExampleVerify() {
	const salt = "the service's salt"
	stored := digest.Sum256("a random token", salt)

	fmt.Println(digest.Verify(stored, "a random token", salt))
	fmt.Println(digest.Verify(stored, "another token", salt))
	// Output:
	// true
	// false
}

func ExampleNewMAC() {
	key := make([]byte, 32)
	rand.Read(key)
	mac := digest.NewMAC(key) // Make it once, and share it between goroutines.

	tag := mac.SumString("hello")
	fmt.Println(mac.VerifyString(tag, "hello"))
	// Output: true
}

func ExampleMAC_Sum() {
	mac := digest.NewMAC([]byte("use 32 bytes from crypto/rand..."))
	user, resource := []byte("alice"), []byte("/inbox")

	// Two parts vary in length, so the first has its length before it.
	var length [8]byte
	binary.BigEndian.PutUint64(length[:], uint64(len(user)))
	fmt.Printf("%x\n", mac.Sum(length[:], user, resource))
	// Output: 096e206be17dd4aefc184c42c6be0498c7be8fb27abc022d1d845ff61c7a88f4
}

func ExampleMAC_SumString() {
	mac := digest.NewMAC([]byte("use 32 bytes from crypto/rand..."))

	// Only the last part varies in length, so the parts cannot be confused.
	fmt.Printf("%x\n", mac.SumString("session:", "alice"))
	// Output: 90277a3fcbf200d20c3be92cd2c90dc1b66616ca73be40a28b12ed9fc79003b9
}

func ExampleMAC_Verify() {
	mac := digest.NewMAC([]byte("use 32 bytes from crypto/rand..."))
	body := []byte(`{"paid":true}`)
	signature := "f22b80b556cd99ed84382b25de8d59a10dec5fe82f739bd5225e0c3bec384777"

	// The conversion would panic at a short tag, so check the length first.
	tag, err := hex.DecodeString(signature)
	fmt.Println(err == nil && len(tag) == 32 && mac.Verify([32]byte(tag), body))
	// Output: true
}

func ExampleMAC_VerifyString() {
	mac := digest.NewMAC([]byte("use 32 bytes from crypto/rand..."))
	tag := mac.SumString("session:", "alice")

	fmt.Println(mac.VerifyString(tag, "session:", "alice"))
	fmt.Println(mac.VerifyString(tag, "session:", "bob"))
	// Output:
	// true
	// false
}

func ExampleSumBatch() {
	mac := digest.NewMAC([]byte("0123456789abcdef0123456789abcdef"))
	jobs := []digest.Job{{MAC: mac, Message: []byte("signed")}, {Message: []byte("abc")}}
	digest.SumBatch(jobs)
	fmt.Println(mac.Verify(jobs[0].Sum, []byte("signed")))
	fmt.Printf("%x\n", jobs[1].Sum[:8])
	// Output:
	// true
	// ba7816bf8f01cfea
}
