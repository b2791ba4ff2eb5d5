package multisha

// A Tally adds up the work that messages could do side by side.
type Tally struct {
	messages int
	// shared leaves out the longest message, which takes as long either way.
	shared, longest int
}

// These are in bytes hashed alone. They were measured with SHA-NI, where a batch gains least.
const (
	endCost   = 48  // of a message's padding and outer hash
	setUpCost = 640 // of a batch
)

// Add counts a message of so many bytes.
func (t *Tally) Add(bytes int) {
	t.messages++
	t.shared = min(t.shared+endCost+min(bytes, t.longest, setUpCost), setUpCost)
	t.longest = max(t.longest, bytes)
}

// Enough reports whether there is enough work to pay for setting a batch up.
func (t *Tally) Enough() bool { return t.shared >= setUpCost }

// Pays reports whether a batch of these messages is faster than hashing each by itself.
func (v *Variant) Pays(t *Tally) bool {
	k := v.kernels.Chosen.Impl
	return len(k) > 0 && t.Enough() && t.messages >= k[len(k)-1].least
}
