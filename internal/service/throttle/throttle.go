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

// trustedFor is how long a login from an address shields it from others' guesses at that account.
const trustedFor = 30 * 24 * time.Hour

// Limits are how many failures are allowed at once. That many are forgiven,
// evenly, over Window. A limit of 0 is none.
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
	// These hold when each key's failures will all have been forgiven, and when its trust ends.
	accounts, addresses, trusted table
}

// New returns a Throttle, which grows to 12 MiB.
func New(limits Limits, now time.Time) *Throttle {
	return &Throttle{limits: limits, seed: maphash.MakeSeed(), epoch: now, accounts: newTable(), addresses: newTable(), trusted: newTable()}
}

// An Attempt is a login to one name from one address, whether or not the name exists.
type Attempt struct{ account, address, pair uint64 }

// Attempt groups the names that a database may take for the same, and the addresses of one IPv6 network.
func (t *Throttle) Attempt(name string, from netip.Addr) Attempt {
	if from = from.Unmap(); from.Is6() {
		from = netip.PrefixFrom(from.WithZone(""), 64).Masked().Addr()
	}
	a := Attempt{account: maphash.String(t.seed, fold(name)), address: maphash.Comparable(t.seed, from)}
	// The name is exact here, or owning "Ann" would earn trust at "ann".
	a.pair = maphash.Comparable(t.seed, [2]uint64{maphash.String(t.seed, name), a.address})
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

// buckets returns what an attempt counts against. One from where the account's
// owner has logged in has buckets of its own, so that strangers cannot lock the owner out.
func (t *Throttle) buckets(a Attempt, now time.Duration) [2]bucket {
	if t.limits.Account > 0 && t.trusted.get(a.pair) > now {
		return [2]bucket{{t.accounts, a.pair, t.limits.Account}}
	}
	return [2]bucket{{t.accounts, a.account, t.limits.Account}, {t.addresses, a.address, t.limits.Address}}
}

func (t *Throttle) wait(buckets [2]bucket, now time.Duration) (wait time.Duration) {
	for _, b := range buckets {
		if b.limit > 0 {
			wait = max(wait, b.table.get(b.key)-now-t.each(b)*time.Duration(b.limit-1))
		}
	}
	return wait
}

func (t *Throttle) each(b bucket) time.Duration { return t.limits.Window / time.Duration(b.limit) }

// Wait returns how long an attempt must wait, or 0 if its password may be checked.
func (t *Throttle) Wait(a Attempt, now time.Time) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.wait(t.buckets(a, now.Sub(t.epoch)), now.Sub(t.epoch))
}

// Settle records a checked password. If it returns a wait, other attempts used
// up the limit meanwhile, and the outcome must not be told: otherwise a thousand
// guesses sent at once would all be answered.
func (t *Throttle) Settle(a Attempt, right bool, at time.Time) time.Duration {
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
			b.table.set(b.key, max(b.table.get(b.key), now)+t.each(b))
		}
	}
	return 0
}
