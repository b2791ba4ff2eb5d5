package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hotpath/hotpath/internal/measure/result"
)

const (
	// Failures are often cheap, so costs are compared only where nearly every request succeeded.
	minSuccessForCosts = 99
	linksInSentence    = 3
)

// addCostChanges starts a comparison with what changed in the costs per request.
// It does nothing unless both runs were profiled.
func addCostChanges(page *Page, a, b *result.Run) {
	before, after := levelsForCosts(a, b)
	if before == nil {
		return
	}
	at := before.Label()
	if before.Load != after.Load {
		at += " and " + after.Label()
	}
	var lines []string
	section := Section{Title: "Costs per request at " + at}
	for _, cost := range []struct {
		name          string
		before, after *result.Profile
	}{{"CPU", before.CPU, after.CPU}, {"Memory allocated", before.Allocations, after.Allocations}} {
		if change := result.CompareCosts(cost.before, cost.after); change != nil {
			lines = append(lines, describeCostChange(cost.name, cost.before.Unit, change))
			section.Tables = append(section.Tables, costTable(cost.name, cost.before.Unit, change))
		}
	}
	page.Lead, page.Sections = append(page.Lead, lines...), append([]Section{section}, page.Sections...)
}

// levelsForCosts chooses the capacity of each of two searches, or else the heaviest level that both runs have.
func levelsForCosts(a, b *result.Run) (before, after *result.Level) {
	searches := a.Capacity != nil && b.Capacity != nil
	for i := range a.Levels {
		for j := range b.Levels {
			x, y := &a.Levels[i], &b.Levels[j]
			paired := x.Load == y.Load
			if searches {
				paired = x.Rate == a.Capacity.Rate && y.Rate == b.Capacity.Rate
			}
			if paired && min(x.SuccessPercent, y.SuccessPercent) >= minSuccessForCosts && (before == nil || x.Compare(before.Load) > 0) &&
				(result.CompareCosts(x.CPU, y.CPU) != nil || result.CompareCosts(x.Allocations, y.Allocations) != nil) {
				before, after = x, y
			}
		}
	}
	return before, after
}

// describeCostChange returns a sentence such as "CPU per request fell from 151 µs to 89.0 µs; main.Dump, 47.0 µs, is gone."
func describeCostChange(name, unit string, change *result.CostChange) string {
	moved := func(s result.CostShift) string {
		verb := "rose"
		if s.New < s.Old {
			verb = "fell"
		}
		return fmt.Sprintf("%s from %s to %s", verb, costPerRequest(s.Old, unit), costPerRequest(s.New, unit))
	}
	parts := []string{name + " per request " + moved(change.Total)}
	if !change.Total.Clear {
		parts[0] = fmt.Sprintf("%s per request did not clearly change, at %s and then %s", name, costPerRequest(change.Total.Old, unit), costPerRequest(change.Total.New, unit))
	}
	for _, link := range change.Links {
		switch name := link.Label(link.Name); {
		case !link.Clear || len(parts) > linksInSentence:
		case link.Gone:
			parts = append(parts, fmt.Sprintf("%s, %s, is gone", name, costPerRequest(link.Old, unit)))
		case link.Added:
			parts = append(parts, fmt.Sprintf("%s, %s, is new", name, costPerRequest(link.New, unit)))
		default:
			parts = append(parts, name+" "+moved(link))
		}
	}
	return strings.Join(parts, "; ") + "."
}

func costTable(name, unit string, change *result.CostChange) Table {
	total := change.Total
	total.Name = "total"
	return namedTable(name+" per request", []string{"A", "B", "change", "middleware or handler"}, slices.Insert(slices.Clone(change.Links), 0, total), levelRows,
		func(s result.CostShift) []string {
			difference := "unclear"
			if s.Clear && s.New > s.Old {
				difference = "+" + costPerRequest(s.New-s.Old, unit)
			} else if s.Clear {
				difference = "-" + costPerRequest(s.Old-s.New, unit)
			}
			return []string{costPerRequest(s.Old, unit), costPerRequest(s.New, unit), difference, s.Label(s.Name)}
		})
}

// costPerRequest gives three significant digits, which is as many as sampling allows.
func costPerRequest(value float64, unit string) string {
	switch {
	case !(value > 0) || math.IsInf(value, 1):
		return "0"
	case unit == "nanoseconds" && value < 1e6:
		return figure(value/1e3) + " µs"
	case unit == "nanoseconds":
		return figure(value/1e6) + " ms"
	case value < 1<<10:
		return fmt.Sprintf("%.0f B", value)
	case value < 1<<20:
		return figure(value/(1<<10)) + " KiB"
	}
	return figure(value/(1<<20)) + " MiB"
}
