package multisha

// A Tally adds up the work that messages could do side by side.
type Tally struct {
	messages int
	// shared leaves out the longest message, which takes as long either way.
	shared, longest int
}

// setUpCost is what it costs to set a batch up, in bytes hashed alone.
const setUpCost = 640

// Add counts a message of so many bytes.
func (t *Tally) Add(bytes int) {
	t.messages++
	t.shared += endGain + min(bytes, t.longest, 1<<20)
	t.longest = max(t.longest, bytes)
}

// Enough reports whether there is enough work to pay for setting a batch up.
func (t *Tally) Enough() bool { return t.shared >= setUpCost }

// Pays reports whether a batch of these messages is faster than hashing each by itself.
func (v *Variant) Pays(t *Tally) bool {
	k := v.kernels.Chosen.Impl
	if len(k) == 0 {
		return false
	}
	// Enough lanes of a vector register gain even on the shortest messages. Two of SHA-NI's do not.
	return t.Enough() && t.messages >= k[len(k)-1].least || k[0].width > 2 && t.messages > k[0].least
}
