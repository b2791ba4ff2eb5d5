// Package throttle limits failed logins by account and by address, in fixed memory.
package throttle

import (
	"hash/maphash"
	"net/netip"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// trustedFor is how long an address is trusted for an account after a successful login.
// Failed logins from other addresses do not block a trusted one.
const trustedFor = 30 * 24 * time.Hour

// Limits are the numbers of failed logins that are allowed in a burst. A count falls
// at a steady rate, from its limit to zero in one Window. A limit of 0 means no limit.
type Limits struct {
	Account, Address int
	Window           time.Duration
}

// A Throttle is safe for concurrent use.
type Throttle struct {
	limits Limits
	seed   maphash.Seed

	mu    sync.Mutex
	epoch time.Time
	// accounts and addresses hold the time at which each count reaches zero.
	// trusted holds the time at which the trust ends.
	accounts, addresses, trusted table
}

// New returns a Throttle, which grows to 12 MiB.
func New(limits Limits, now time.Time) *Throttle {
	return &Throttle{limits: limits, seed: maphash.MakeSeed(), epoch: now, accounts: newTable(), addresses: newTable(), trusted: newTable()}
}

// An Attempt is a login to one name from one address, whether or not the name exists.
type Attempt struct {
	name, address, pair  uint64
	account, accountPair uint64 // 0 before [Throttle.WithAccount]
}

// Attempt identifies a login. Names that differ only in case or accents count as
// one, and all addresses of an IPv6 /64 network count as one address.
func (t *Throttle) Attempt(name string, from netip.Addr) Attempt {
	if from = from.Unmap(); from.Is6() {
		from = netip.PrefixFrom(from.WithZone(""), 64).Masked().Addr()
	}
	a := Attempt{name: maphash.String(t.seed, fold(name)), address: maphash.Comparable(t.seed, from)}
	// Trust uses the exact name. Otherwise, logging in as "Ann" would earn trust for "ann".
	a.pair = maphash.Comparable(t.seed, [2]uint64{maphash.String(t.seed, name), a.address})
	return a
}

// WithAccount also counts an attempt against an account, which other names may lead to. So that the
// count does not reveal which accounts exist, the key must be found in the same way for any name.
func (t *Throttle) WithAccount(a Attempt, key string) Attempt {
	a.account = maphash.Comparable(t.seed, [2]string{"account", key})
	a.accountPair = maphash.Comparable(t.seed, [2]uint64{a.account, a.address})
	return a
}

func fold(name string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.M, unicode.Cc, unicode.Cf) {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(name))))
}

type bucket struct {
	table table
	key   uint64
	limit int
}

// buckets returns the counts that an attempt adds to. An attempt from a trusted address
// has a separate count, so that other people cannot lock the account's owner out.
func (t *Throttle) buckets(a Attempt, now time.Duration) (buckets [3]bucket) {
	account := a.account
	if t.limits.Account > 0 && t.trusted.get(a.pair) > now {
		buckets[0], account = bucket{t.accounts, a.pair, t.limits.Account}, a.accountPair
	} else {
		buckets[0], buckets[1] = bucket{t.accounts, a.name, t.limits.Account}, bucket{t.addresses, a.address, t.limits.Address}
	}
	if account != 0 {
		buckets[2] = bucket{t.accounts, account, t.limits.Account}
	}
	return buckets
}

func (t *Throttle) wait(buckets [3]bucket, now time.Duration) (wait time.Duration) {
	for _, b := range buckets {
		if b.limit > 0 {
			wait = max(wait, b.table.get(b.key)-now-t.perFailure(b)*time.Duration(b.limit-1))
		}
	}
	return wait
}

// perFailure returns the time in which a bucket's count falls by one.
func (t *Throttle) perFailure(b bucket) time.Duration {
	return t.limits.Window / time.Duration(b.limit)
}

// Wait returns how long an attempt must wait, or 0 if its password may be checked.
func (t *Throttle) Wait(a Attempt, now time.Time) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.wait(t.buckets(a, now.Sub(t.epoch)), now.Sub(t.epoch))
}

// Record records the result of a password check. If it returns a wait, other attempts
// have reached the limit in the meantime, and the caller must not reveal the result.
// Otherwise, a thousand guesses sent at once would all be answered.
func (t *Throttle) Record(a Attempt, right bool, at time.Time) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := at.Sub(t.epoch)
	buckets := t.buckets(a, now)
	if wait := t.wait(buckets, now); wait > 0 {
		return wait
	}
	if right {
		t.trusted.set(a.pair, now+trustedFor)
		return 0
	}
	for _, b := range buckets {
		if b.limit > 0 {
			b.table.set(b.key, max(b.table.get(b.key), now)+t.perFailure(b))
		}
	}
	return 0
}
