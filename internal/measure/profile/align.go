package profile

import (
	"cmp"
	"maps"
	"path"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/hotpath/hotpath/internal/measure/result"
)

func isUndecoded(i result.Instruction) bool { return i.Text == undecoded }

func compareAddress(i result.Instruction, address uint64) int { return cmp.Compare(i.Address, address) }

// align returns each sample's address in code, or nil if they are of other code. A program
// may be loaded any number of pages away from its addresses, so it seeks the shift that puts
// every sample on an instruction of the line that the profile gives.
func align(code []result.Instruction, samples map[*pprof.Location]int64) map[*pprof.Location]uint64 {
	const page = 4096
	start, end, lost := code[0].Address, code[len(code)-1].Address, slices.IndexFunc(code, isUndecoded)
	first := slices.MinFunc(slices.Collect(maps.Keys(samples)), func(a, b *pprof.Location) int { return cmp.Compare(a.Address, b.Address) })
candidates:
	for at := start + (first.Address-start)%page; at <= end; at += page {
		placed := map[*pprof.Location]uint64{}
		for location := range samples {
			placed[location] = at + location.Address - first.Address
			i, found := slices.BinarySearchFunc(code, placed[location], compareAddress)
			// Once the disassembler has lost its place, an instruction may start inside one of its rows.
			hidden := !found && lost >= 0 && lost < i && i < len(code)
			if !hidden && (!found || int64(code[i].Line) != location.Line[0].Line) {
				continue candidates
			}
		}
		return placed
	}
	return nil
}

// withoutMisreadings gives every sample a row, and blanks what follows an undecoded
// instruction as far as the next sample, which is known to be at the start of one.
func withoutMisreadings(code []result.Instruction, placed map[*pprof.Location]uint64) (kept []result.Instruction) {
	code, sampled := slices.Clone(code), map[uint64]bool{}
	for location, address := range placed {
		sampled[address] = true
		if i, found := slices.BinarySearchFunc(code, address, compareAddress); !found {
			line := location.Line[0]
			code = slices.Insert(code, i, result.Instruction{Address: address, Text: undecoded, File: path.Base(line.Function.Filename), Line: int(line.Line)})
		}
	}
	inStep := true
	for i, row := range code {
		continues := !inStep && !sampled[row.Address] && row.File == code[i-1].File && row.Line == code[i-1].Line
		if inStep = (inStep || sampled[row.Address]) && !isUndecoded(row); !inStep {
			row.Text, row.Kind = undecoded, ""
		}
		if !continues {
			kept = append(kept, row)
		}
	}
	return kept
}
