package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotpath/hotpath/internal/measure/result"
)

// OfSpeed returns the page of the library's calls against their rivals.
func OfSpeed(s *result.Speed) *Page {
	page := &Page{
		Title: "hotpath against the standard library, and x/crypto for scrypt",
		Facts: []string{describeMachine(s.Machine)},
		Table: Table{Rows: [][]string{{"callers", "stdlib", "hotpath", "ratio", "spread", "", "kernel", "work"}}, Named: true},
		Notes: []string{"a time is the wall time over all callers' calls; the ratio is the median of the rounds, and the spread their middle half"},
	}
	counts := map[string]int{}
	for _, row := range s.Rows {
		cells := []string{fmt.Sprint(row.Callers), missing, missing, missing, missing, "skipped", row.Kernel, row.Work}
		if note := row.Work + " was skipped: " + row.Skipped; row.Skipped == "" {
			copy(cells[1:], []string{interval(row.RivalRate), interval(row.HotpathRate), fmt.Sprintf("%.2fx", row.Ratio), spread(row), row.Verdict})
		} else if !slices.Contains(page.Notes, note) {
			page.Notes = append(page.Notes, note)
		}
		if counts[row.Verdict]++; row.Verdict == result.Slower {
			cells[5] = strings.ToUpper(row.Verdict)
			page.Summary = append(page.Summary, sentence("Slower than %s: %s, at %.2fx; callers: %d", row.Rival, row.Work, row.Ratio, row.Callers))
		}
		page.Table.Rows = append(page.Table.Rows, cells)
	}
	page.Summary = append(page.Summary, sentence("Rows in which hotpath is faster: %d; even: %d; slower: %d", counts[result.Faster], counts[result.Even], counts[result.Slower]))
	return page
}

func spread(row result.SpeedRow) string {
	if row.Rounds < 2 {
		return "one round"
	}
	return fmt.Sprintf("%.2f-%.2f", row.Low, row.High)
}

// interval writes the time between calls at a rate.
func interval(perSecond float64) string {
	value, unit := 1e9/perSecond, 0
	units := []string{" ns", " µs", " ms", " s"}
	for ; value >= 1000 && unit < len(units)-1; unit++ {
		value /= 1000
	}
	return figure(value) + units[unit]
}
