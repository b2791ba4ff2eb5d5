package profile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hotpath/hotpath/internal/measure/result"
)

const (
	library = "github.com/hotpath/hotpath/"
	// leastSamples keeps a stray tick of a short profile from becoming advice.
	leastSamples = 3
	// leastAllocationPercent is the bar for every cause in a profile of allocated bytes.
	leastAllocationPercent = 10
)

// A cause is a cost that is known by the functions on its stacks.
type cause struct {
	kind, what, change string
	leastPercent       float64
	// A sample counts if it is in a function that matches and in none that matches
	// unless, or if it is the own cost of a middleware that matches owner.
	in, unless, owner *regexp.Regexp
	// needs, if set, must be on at least one of the stacks that count.
	needs *regexp.Regexp
	// allocates marks a cause that is also sought among allocated bytes.
	allocates bool
}

const (
	inLibrary = `^github\.com/hotpath/hotpath/((x/)?pbkdf2|scrypt|cbc|cbchmac|digest)\.`
	inScrypt  = `^golang\.org/x/crypto/scrypt\.`
	inAES     = `^crypto/(internal/fips140/)?aes\.`
	inOldKey  = `^golang\.org/x/crypto/pbkdf2\.Key`
)

var re = regexp.MustCompile

var causes = []cause{{
	kind: "pbkdf2", what: "PBKDF2 through crypto/pbkdf2", leastPercent: 1,
	in: re(`^crypto/(internal/fips140/)?pbkdf2\.Key`), unless: re(inLibrary + "|" + inScrypt + "|" + inOldKey),
	change: "Import " + library + "pbkdf2 instead, which has the same Key. For stored password hashes, " + library + "password does the whole check.",
}, {
	kind: "pbkdf2", what: "PBKDF2 through golang.org/x/crypto/pbkdf2", leastPercent: 1,
	in: re(inOldKey), unless: re(inLibrary + "|" + inScrypt),
	change: "Import " + library + "x/pbkdf2 instead, which has the same Key.",
}, {
	kind: "scrypt", what: "scrypt through golang.org/x/crypto/scrypt", leastPercent: 1, allocates: true,
	in: re(inScrypt), unless: re(inLibrary),
	change: "Import " + library + "scrypt instead, which has the same Key.",
}, {
	kind: "cbc", what: "AES-CBC through crypto/cipher", leastPercent: 1,
	in: re(`^crypto/(cipher|internal/fips140/aes)\.\(\*(cbc|CBC)(En|De)crypter\)\.CryptBlocks$`), unless: re(inLibrary + `|^crypto/tls\.`), needs: re(inAES),
	change: "Use " + library + "cbc, whose modes are cipher.BlockModes too, or " + library + "cbchmac if an HMAC goes with it.",
}, {
	kind: "aes_blocks", what: "Calling AES for each block through cipher.Block", leastPercent: 5,
	in:     re(inAES + `\(\*(Block|aesCipher\w*)\)\.(En|De)crypt$`),
	unless: re(inLibrary + `|^crypto/(cipher|tls|internal/fips140/aes/gcm)\.|` + inAES + `.*(CBC|CTR|cryptBlocks)`),
	change: "If the loop is CBC, use " + library + "cbc, which takes a whole buffer in one call.",
}, {
	kind: "request_dump", what: "Dumping requests or replies with net/http/httputil", leastPercent: 1, allocates: true,
	in:     re(`^net/http/httputil\.Dump`),
	change: "Dump only when debugging, or for a sample of requests, and leave the body out.",
}, {
	kind: "logging", what: "Logging", leastPercent: 3, allocates: true,
	in:     re(`^(log|log/slog|go\.uber\.org/zap(/zapcore)?|github\.com/(sirupsen/logrus|rs/zerolog|golang/glog)|k8s\.io/klog(/v2)?)\.`),
	owner:  re(`\.(LoggerWithConfig|RequestLogger(Config\.ToMiddleware|WithConfig)?)(\.(func)?\d+)+$`),
	change: "Log fewer lines a request, or a sample of the requests that succeed, and write through a buffer.",
}}

// A tally is the weight of a finding's evidence.
type tally struct {
	value   int64
	callers map[string]int64
}

func (t *tally) add(value int64, caller string) {
	if t.value += value; caller != "" {
		if t.callers == nil {
			t.callers = map[string]int64{}
		}
		t.callers[caller] += value
	}
}

// chief returns the caller that bears the most.
func (t *tally) chief() (name string, value int64) {
	for caller, v := range t.callers {
		if v > value || v == value && caller < name {
			name, value = caller, v
		}
	}
	return name, value
}

// A judge turns tallies into findings.
type judge struct {
	*chains
	analysis *result.Profile
	whole    string // what the shares are of
	standard []bool
	found    []result.Finding
}

func findings(s *stacks, c *chains, a *result.Profile, cpu bool) []result.Finding {
	j := &judge{chains: c, analysis: a, whole: "the CPU time", standard: make([]bool, len(s.functions)), found: []result.Finding{}}
	for f := range s.functions {
		j.standard[f] = isStandard(s.functions[f].name) || strings.HasPrefix(s.functions[f].name, "golang.org/x/crypto/")
	}
	switch {
	case cpu:
		for _, c := range causes {
			j.seek(c)
		}
		j.seekCollection()
		j.seekJoins()
	case a.Type == "alloc_space":
		j.whole = "the bytes allocated"
		for _, c := range causes {
			if c.leastPercent = leastAllocationPercent; c.allocates {
				j.seek(c)
			}
		}
		j.seekChurn()
	}
	slices.SortStableFunc(j.found, func(a, b result.Finding) int { return cmp.Compare(b.Percent, a.Percent) })
	return j.found
}

// matching marks the functions that a pattern matches, and is nil if there are none.
func (s *stacks) matching(pattern *regexp.Regexp) (marks []bool) {
	for f := 0; pattern != nil && f < len(s.functions); f++ {
		if pattern.MatchString(s.functions[f].name) {
			if marks == nil {
				marks = make([]bool, len(s.functions))
			}
			marks[f] = true
		}
	}
	return marks
}

// find returns the depth of the outermost marked frame, or -1.
func (s *stacks) find(frames []int32, marks []bool) int {
	if marks == nil {
		return -1
	}
	return slices.IndexFunc(frames, func(frame int32) bool { return marks[s.functionAt(frame)] })
}

// callerIn returns the innermost of some frames that the user can change, or "".
func (j *judge) callerIn(frames []int32) string {
	for _, frame := range slices.Backward(frames) {
		if f := j.functionAt(frame); !j.standard[f] {
			return j.functions[f].name
		}
	}
	return ""
}

func (j *judge) seek(c cause) {
	in, owners := j.matching(c.in), map[*link]bool{}
	for _, l := range j.links {
		if c.owner != nil && c.owner.MatchString(l.name) {
			owners[l] = true
		}
	}
	if in == nil && len(owners) == 0 {
		return
	}
	unless, needs := j.matching(c.unless), j.matching(c.needs)
	var t tally
	confirmed := c.needs == nil
	for i, sample := range j.samples {
		if depth := j.find(sample.frames, in); depth >= 0 && j.find(sample.frames, unless) < 0 {
			t.add(sample.value, j.callerIn(sample.frames[:depth]))
			confirmed = confirmed || j.find(sample.frames, needs) >= 0
		} else if owners[j.owners[i]] {
			t.add(sample.value, j.owners[i].name)
		}
	}
	if confirmed {
		j.report(c, t)
	}
}

// report adds a finding if its evidence is heavy enough.
func (j *judge) report(c cause, t tally) {
	percent := j.analysis.Percent(t.value)
	if samples := float64(j.analysis.Samples); percent < c.leastPercent || samples > 0 && percent/100*samples < leastSamples-0.01 {
		return
	}
	text := fmt.Sprintf("%s takes %.1f%% of %s", c.what, percent, j.whole)
	caller, value := t.chief()
	if value == t.value {
		text += ", all from " + caller
	} else if caller != "" {
		text += fmt.Sprintf("; the dearest caller is %s, with %.1f%%", caller, j.analysis.Percent(value))
	}
	j.found = append(j.found, result.Finding{Kind: c.kind, Percent: percent, Function: caller, Text: text + ".", Change: c.change})
}
