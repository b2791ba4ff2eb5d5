package flask

import (
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // Flask's format uses HMAC-SHA1, which SHA-1's collisions do not break.
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/big"
	"time"

	"github.com/hotpath/hotpath/internal/crypto/hmacpool"
	"github.com/hotpath/hotpath/internal/pysession"
)

var (
	errSignature = invalid(pysession.ErrSignature)
	errTimestamp = invalid(pysession.ErrTimestamp)
	errFuture    = fmt.Errorf("%w: it was signed in the future, so the servers' clocks differ", ErrExpired)
)

// A Signer makes and checks the tokens of itsdangerous's URLSafeTimedSerializer, such as
// those in confirmation emails. It is safe for concurrent use.
type Signer struct {
	macs []*hmacpool.Pool // The first one signs.
}

// Signer returns the counterpart of URLSafeTimedSerializer(SECRET_KEY, salt=salt), which
// also accepts the fallback keys. If the Python code gives no salt, use "itsdangerous".
func (a *App) Signer(salt string) *Signer { return newSigner(tokenKey, salt, a.secrets...) }

func newSigner(derive func(salt, secret string) []byte, salt string, secrets ...string) *Signer {
	s := new(Signer)
	for _, secret := range secrets {
		s.macs = append(s.macs, hmacpool.New(sha1.New, derive(salt, secret)))
	}
	return s
}

// tokenKey is itsdangerous's default key derivation, "django-concat".
func tokenKey(salt, secret string) []byte {
	key := sha1.Sum([]byte(salt + "signer" + secret)) //nolint:gosec // The format requires it.
	return key[:]
}

// sessionKey is its "hmac" derivation, which Flask chooses for sessions.
func sessionKey(salt, secret string) []byte {
	mac := hmac.New(sha1.New, []byte(secret))
	mac.Write([]byte(salt))
	return mac.Sum(nil)
}

// Sign returns a token that holds value, as [json.Marshal] encodes it, and the current
// time. It is Python's dumps. Anyone who has the token can read the value.
func (s *Signer) Sign(value any) (string, error) {
	text, err := pysession.Marshal(value)
	if err != nil {
		return "", fmt.Errorf("flask: %w", err)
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
		return "", fmt.Errorf("flask: %w", err)
	}
	message := payload + "." + base64.RawURLEncoding.EncodeToString(big.NewInt(now.Unix()).Bytes())
	mark := signature(s.macs[0], message)
	return message + "." + string(mark[:]), nil
}

func signature(mac *hmacpool.Pool, message string) (text [(sha1.Size*8 + 5) / 6]byte) {
	var sum [sha1.Size]byte
	hmacpool.Sum(mac, sum[:], message)
	base64.RawURLEncoding.Encode(text[:], sum[:])
	return text
}

// open returns a token's JSON, and when it was signed.
func (s *Signer) open(token string, maxAge time.Duration) (string, time.Time, error) {
	if len(token) > pysession.MaxSigned {
		return "", time.Time{}, invalid(pysession.ErrTooLarge)
	}
	message, mark, _ := pysession.CutLast(token, '.')
	if !s.signed(message, mark) {
		return "", time.Time{}, errSignature
	}
	payload, stamp, _ := pysession.CutLast(message, '.')
	signed, ok := parseTimestamp(stamp)
	if !ok {
		return "", time.Time{}, errTimestamp
	}
	if age := time.Now().Unix() - signed; age < 0 {
		return "", time.Time{}, errFuture
	} else if age > int64(maxAge/time.Second) {
		return "", time.Time{}, ErrExpired
	}
	text, err := pysession.Unpack(payload)
	if err != nil {
		return "", time.Time{}, invalid(err)
	}
	return text, time.Unix(signed, 0), nil
}

func (s *Signer) signed(message, mark string) bool {
	for _, mac := range s.macs {
		if want := signature(mac, message); pysession.Equal(mark, want[:]) {
			return true
		}
	}
	return false
}

func parseTimestamp(stamp string) (seconds int64, ok bool) {
	var digits [6]byte
	if stamp == "" || len(stamp) > base64.RawURLEncoding.EncodedLen(len(digits)) {
		return 0, false
	}
	n, err := base64.RawURLEncoding.Decode(digits[:], []byte(stamp))
	for _, digit := range digits[:n] {
		seconds = seconds<<8 | int64(digit)
	}
	return seconds, err == nil
}
