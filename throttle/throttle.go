// Package throttle limits password guesses by account and by address, in fixed memory.
//
// Make one [Throttle] and share it between requests. Call [Throttle.Wait] before you check a
// password, and [Throttle.Record] before you reveal the result. If either returns more than 0,
// answer 429. Do the same for names that no user has, or the throttle would reveal which exist.
//
// The counts are in the memory of one process. Divide the limits by the number of replicas.
package throttle

import (
	"cmp"
	"sync"
	"time"
)

// trustedFor is how long an address is trusted for an account after a successful login.
const trustedFor = 30 * 24 * time.Hour

// NoLimit turns off one of a [Config]'s limits. Any negative number does the same.
const NoLimit = -1

// Config holds the numbers of failed logins that are allowed in a burst. The zero value gives the defaults.
type Config struct {
	// PerAccount defaults to 20, and PerAddress to 100.
	PerAccount, PerAddress int
	// Window is the time in which a count falls, at a steady rate, from its limit to zero.
	// It defaults to ten minutes.
	Window time.Duration
	// Now is the clock, for tests. It defaults to [time.Now].
	Now func() time.Time
}

// A Throttle counts failed logins. It is safe for concurrent use.
//
// For 30 days after a successful login, that name from that address has a separate count,
// so other people cannot lock the user out.
type Throttle struct {
	config Config // with its defaults filled in
	epoch  time.Time
	keyer

	mu sync.Mutex
	// accounts and addresses hold the time at which each count reaches zero.
	// trusted holds the time at which the trust ends.
	accounts, addresses, trusted table
	passwords                    lastSeen
}

// New returns a Throttle, which grows to 13 MiB. It panics if the Window is negative.
func New(c Config) *Throttle {
	if c.Window < 0 {
		panic("throttle: Window is negative")
	}
	c.PerAccount, c.PerAddress, c.Window = cmp.Or(c.PerAccount, 20), cmp.Or(c.PerAddress, 100), cmp.Or(c.Window, 10*time.Minute)
	if c.Now == nil {
		c.Now = time.Now
	}
	return &Throttle{
		config: c, epoch: c.Now(), keyer: newKeyer(),
		accounts: newTable(), addresses: newTable(), trusted: newTable(), passwords: newLastSeen(),
	}
}

// Wait returns how long an attempt must wait, or 0 if its password may be checked.
func (t *Throttle) Wait(a Attempt) time.Duration {
	k := t.keys(a)
	t.mu.Lock()
	defer t.mu.Unlock()
	_, wait := t.check(k, t.now())
	return wait
}

// Record records whether an attempt's password was right. If it returns more than 0, other attempts
// have reached the limit in the meantime, and you must not reveal the result. Otherwise, a
// thousand guesses sent at once would all be answered.
func (t *Throttle) Record(a Attempt, right bool) time.Duration {
	return t.record(t.keys(a), right)
}

func (t *Throttle) record(k keys, right bool) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.now()
	buckets, wait := t.check(k, now)
	switch {
	case wait > 0:
	case right:
		t.trusted.set(k.trust, now+trustedFor)
	default:
		for _, b := range buckets {
			if b.limit > 0 {
				b.table.set(b.key, max(b.table.get(b.key), now)+t.perFailure(b))
			}
		}
	}
	return wait
}

func (t *Throttle) now() time.Duration { return t.config.Now().Sub(t.epoch) }

type bucket struct {
	table table
	key   uint64
	limit int
}

// check returns the counts that an attempt adds to, and how long they make it wait.
func (t *Throttle) check(k keys, now time.Duration) (buckets [4]bucket, wait time.Duration) {
	if k.user != 0 && t.passwords.changed(k.user, k.password) {
		t.accounts.clear(k.name)
		t.accounts.clear(k.account)
	}
	limit := t.config.PerAccount
	if limit > 0 && t.trusted.get(k.trust) > now {
		buckets = [4]bucket{{t.accounts, k.trustedName, limit}, {t.accounts, k.trustedAccount, limit}}
	} else {
		// Users with like names share the first two counts, so one's new password clears them for
		// both. The third is never cleared. It is never higher otherwise, so it reveals nothing.
		buckets = [4]bucket{
			{t.accounts, k.name, limit}, {t.accounts, k.account, limit}, {t.accounts, k.password, limit},
			{t.addresses, k.address, t.config.PerAddress},
		}
	}
	for _, b := range buckets {
		if b.limit > 0 {
			wait = max(wait, b.table.get(b.key)-now-t.perFailure(b)*time.Duration(b.limit-1))
		}
	}
	return buckets, wait
}

// perFailure returns the time in which a bucket's count falls by one.
func (t *Throttle) perFailure(b bucket) time.Duration {
	return t.config.Window / time.Duration(b.limit)
}
