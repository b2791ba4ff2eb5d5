package result

// A Speed is the library's calls against those that they replace.
type Speed struct {
	Machine Machine    `json:"machine"`
	Rows    []SpeedRow `json:"rows"`
}

// A SpeedRow is one piece of work, done by so many callers at once.
type SpeedRow struct {
	Work    string `json:"work"`
	Rival   string `json:"rival"`
	Kernel  string `json:"kernel"`
	Callers int    `json:"callers"`
	// Skipped says why there are no figures.
	Skipped string `json:"skipped,omitempty"`
	Rounds  int    `json:"rounds,omitempty"`
	// The rates are calls a second, by all callers, as medians over the rounds.
	RivalRate   float64 `json:"rival_per_second,omitempty"`
	HotpathRate float64 `json:"hotpath_per_second,omitempty"`
	// Ratio is the median of hotpath's rate over the rival's within each round.
	// The middle half of the rounds lie from Low to High.
	Ratio   float64 `json:"ratio,omitempty"`
	Low     float64 `json:"low,omitempty"`
	High    float64 `json:"high,omitempty"`
	Verdict string  `json:"verdict,omitempty"`
}

// What can be said of a SpeedRow.
const (
	Faster = "faster"
	Even   = "even"
	Slower = "slower"
)
