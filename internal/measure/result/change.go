package result

// What can be said of a difference.
const (
	Significant    = "significant"
	NotSignificant = "not significant"
	Untested       = "untested" // a side has no repeats
)

// A Change is B's figure over A's. Ratio is nil when A's is 0, or either latency was not measured.
type Change struct {
	Ratio   *float64 `json:"ratio"`
	Verdict string   `json:"verdict,omitempty"`
	// P is from Welch's t-test on the repeats. A rank test could never reach 0.05 with three a side.
	P *float64 `json:"p,omitempty"`
}
