package django

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/hotpath/hotpath/digest"
	"github.com/hotpath/hotpath/internal/pysession"
)

const anyAge time.Duration = math.MaxInt64

var (
	errSignature = invalid(pysession.ErrSignature)
	errTimestamp = invalid(pysession.ErrTimestamp)
)

// saltedMACs returns Django's salted_hmac for each secret. The first one signs.
func (a *App) saltedMACs(salt string) []*digest.MAC {
	var macs []*digest.MAC
	for _, secret := range a.secrets {
		key := digest.Sum256(salt, secret)
		macs = append(macs, digest.NewMAC(key[:]))
	}
	return macs
}

// A Signer makes and checks the tokens of django.core.signing's dumps and loads. It is safe
// for concurrent use.
type Signer struct{ macs []*digest.MAC }

// Signer returns the Signer for a salt. If the Python code gives dumps no salt, use "django.core.signing".
func (a *App) Signer(salt string) *Signer {
	return &Signer{a.saltedMACs(cmp.Or(salt, "django.core.signing.TimestampSigner") + "signer")}
}

// Sign returns a token that holds value, as [json.Marshal] encodes it, and the current
// time. It is Python's dumps. Anyone who has the token can read the value.
func (s *Signer) Sign(value any) (string, error) {
	text, err := pysession.Marshal(value)
	if err != nil {
		return "", fmt.Errorf("django: %w", err)
	}
	return s.sign(text, time.Now())
}

// Verify checks a token's signature and age, and then decodes its value with [json.Unmarshal].
// It is Python's loads. A refused token gives [ErrInvalid] or [ErrExpired]. To accept any
// age, pass [math.MaxInt64].
func (s *Signer) Verify(token string, maxAge time.Duration, value any) error {
	text, _, err := s.open(token, maxAge)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text), value); err != nil {
		return invalid(err)
	}
	return nil
}

func (s *Signer) sign(text string, now time.Time) (string, error) {
	payload, err := pysession.Pack(text)
	if err != nil {
		return "", fmt.Errorf("django: %w", err)
	}
	message := payload + ":" + formatBase62(now.Unix())
	mark := signature(s.macs[0], message)
	return message + ":" + string(mark[:]), nil
}

func signature(mac *digest.MAC, message string) (text [(sha256.Size*8 + 5) / 6]byte) {
	sum := mac.SumString(message)
	base64.RawURLEncoding.Encode(text[:], sum[:])
	return text
}

// open returns a token's JSON, and when it was signed.
func (s *Signer) open(token string, maxAge time.Duration) (string, time.Time, error) {
	if len(token) > pysession.MaxSigned {
		return "", time.Time{}, invalid(pysession.ErrTooLarge)
	}
	message, mark, _ := pysession.CutLast(token, ':')
	if !s.signed(message, mark) {
		return "", time.Time{}, errSignature
	}
	payload, stamp, _ := pysession.CutLast(message, ':')
	seconds, ok := parseBase62(stamp)
	if !ok {
		return "", time.Time{}, errTimestamp
	}
	signed := time.Unix(seconds, 0)
	if time.Since(signed) > maxAge {
		return "", time.Time{}, ErrExpired
	}
	text, err := pysession.Unpack(payload)
	if err != nil {
		return "", time.Time{}, invalid(err)
	}
	return text, signed, nil
}

func (s *Signer) signed(message, mark string) bool {
	for _, mac := range s.macs {
		if want := signature(mac, message); pysession.Equal(mark, want[:]) {
			return true
		}
	}
	return false
}

const base62Digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

func formatBase62(n int64) string {
	if n < 62 {
		return string(base62Digits[max(n, 0)])
	}
	return formatBase62(n/62) + string(base62Digits[n%62])
}

func parseBase62(text string) (n int64, ok bool) {
	for _, c := range []byte(text) {
		digit := strings.IndexByte(base62Digits, c)
		if digit < 0 {
			return 0, false
		}
		n = 62*n + int64(digit)
	}
	return n, text != "" && len(text) <= 8 // Eight digits last for millions of years, and cannot overflow.
}
