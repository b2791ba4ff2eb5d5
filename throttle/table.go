package throttle

import "time"

const (
	sets = 1 << 15
	ways = 8
)

// A table is a set-associative cache from hashed keys to times. A full set evicts
// the entry with the earliest time. So a flood of names that each fail once cannot
// evict an account that has failed often, as it could from an LRU cache.
type table [][ways]entry

type entry struct {
	key   uint64
	until time.Duration
}

func newTable() table { return make(table, sets) }

func (t table) get(key uint64) time.Duration {
	for _, e := range &t[key%sets] {
		if e.key == key {
			return e.until
		}
	}
	return 0
}

func (t table) set(key uint64, until time.Duration) {
	set, chosen := &t[key%sets], 0
	for i, e := range set {
		if e.key == key {
			chosen = i
			break
		} else if e.until < set[chosen].until {
			chosen = i
		}
	}
	set[chosen] = entry{key, until}
}

func (t table) clear(key uint64) {
	if t.get(key) != 0 {
		t.set(key, 0)
	}
}

// lastSeen holds the latest value of recent keys. A key displaces any other in its slot.
type lastSeen []struct{ key, value uint64 }

func newLastSeen() lastSeen { return make(lastSeen, 1<<16) }

// changed stores a key's value, and reports whether the key is known to have had another.
func (l lastSeen) changed(key, value uint64) bool {
	slot := &l[key%uint64(len(l))]
	changed := slot.key == key && slot.value != value
	slot.key, slot.value = key, value
	return changed
}
