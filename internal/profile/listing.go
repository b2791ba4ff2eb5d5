package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/hotpath/hotpath/internal/result"
)

const skidNote = "a sample lands just after the slow instruction, not on it, and sometimes a few further on: blame the lines above a hot one"

// List returns the machine code of a function in binary, with the samples of a CPU profile of it.
// The function may be named without its package.
func List(ctx context.Context, p *pprof.Profile, binary, function string) (*result.Listing, error) {
	index, err := sampleIndex(p, "samples")
	if err != nil || !isCPU(p) {
		return nil, errors.New("--asm needs a CPU profile")
	}
	byFunction, total := map[string]map[*pprof.Location]int64{}, int64(0)
	for _, sample := range p.Sample {
		count := sample.Value[index]
		if total += count; count > 0 && len(sample.Location) > 0 && len(sample.Location[0].Line) > 0 {
			name := outermost(sample.Location[0])
			if byFunction[name] == nil {
				byFunction[name] = map[*pprof.Location]int64{}
			}
			byFunction[name][sample.Location[0]] += count
		}
	}
	if function, err = chooseFunction(p, byFunction, function); err != nil {
		return nil, err
	}
	code, err := disassemble(ctx, binary, function)
	if err != nil {
		return nil, err
	}
	counts := align(code, byFunction[function])
	if counts == nil {
		return nil, fmt.Errorf("the code of %q in %s is not what was profiled; give the very binary that ran", function, binary)
	}
	listing := &result.Listing{Function: function, Instructions: code, Notes: []string{skidNote}}
	for _, count := range counts {
		listing.Samples += count
	}
	listing.ProfilePercent = 100 * float64(listing.Samples) / float64(max(total, listing.Samples))
	weigh(listing, counts)
	addSource(listing, byFunction[function], binary)
	return listing, nil
}

// outermost names the function whose machine code a location is in.
func outermost(l *pprof.Location) string { return l.Line[len(l.Line)-1].Function.Name }

func chooseFunction(p *pprof.Profile, sampled map[string]map[*pprof.Location]int64, want string) (string, error) {
	if sampled[want] != nil {
		return want, nil
	}
	named := func(name string) bool {
		return name == want || strings.HasSuffix(name, "."+want) || strings.HasSuffix(name, "/"+want) || strings.HasPrefix(name, want+"[")
	}
	switch names := slices.DeleteFunc(slices.Sorted(maps.Keys(sampled)), func(name string) bool { return !named(name) }); {
	case len(names) == 1:
		return names[0], nil
	case len(names) > 1:
		return "", fmt.Errorf("%q could be any of %q; give the whole name", want, names[:min(len(names), 5)])
	}
	for _, location := range p.Location {
		for i, line := range location.Line {
			if named(line.Function.Name) && i < len(location.Line)-1 {
				return "", fmt.Errorf("%q was inlined; ask for %q, which holds its code", want, outermost(location))
			}
		}
	}
	return "", fmt.Errorf("no sample fell in the code of a function %q; `hotpath profile FILE` lists those with flat time", want)
}

// align returns the samples on each instruction, or nil if they are of other code. A program
// may be loaded any number of pages away from its addresses, so it seeks the shift that puts
// every sample on an instruction of the line that the profile gives.
func align(code []result.Instruction, samples map[*pprof.Location]int64) []int64 {
	const page = 4096
	places := make(map[uint64]int, len(code))
	for i := range code {
		places[code[i].Address] = i
	}
	first := slices.MinFunc(slices.Collect(maps.Keys(samples)), func(a, b *pprof.Location) int { return cmp.Compare(a.Address, b.Address) })
candidates:
	for _, instruction := range code {
		shift := first.Address - instruction.Address
		if shift%page != 0 {
			continue
		}
		counts := make([]int64, len(code))
		for location, count := range samples {
			i, found := places[location.Address-shift]
			if !found || int64(code[i].Line) != location.Line[0].Line {
				continue candidates
			}
			counts[i] += count
		}
		return counts
	}
	return nil
}

func weigh(listing *result.Listing, counts []int64) {
	listing.Overheads = map[string]result.Overhead{result.StackReload: {}, result.StackStore: {}, result.BoundsCheck: {}}
	code := listing.Instructions
	for i, count := range counts {
		code[i].Percent = 100 * float64(count) / float64(listing.Samples)
		if on, known := listing.Overheads[code[i].Kind]; known {
			on.Percent += code[i].Percent
			listing.Overheads[code[i].Kind] = on
		}
		if i == 0 {
			continue
		}
		if after, known := listing.Overheads[code[i-1].Kind]; known {
			after.AfterPercent += code[i].Percent
			listing.Overheads[code[i-1].Kind] = after
		}
	}
}

// addSource takes the paths of files from the profile, since the disassembler gives only their last names.
func addSource(listing *result.Listing, samples map[*pprof.Location]int64, binary string) {
	paths := map[string]string{}
	for location := range samples {
		for _, line := range location.Line {
			file := line.Function.Filename
			if other, seen := paths[path.Base(file)]; seen && other != file {
				file = "" // Two files have this name, and a wrong line is worse than none.
			}
			paths[path.Base(line.Function.Filename)] = file
		}
	}
	lines := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		places := findSource(paths[name])
		if len(places) == 0 {
			listing.Notes = append(listing.Notes, name+" was not found; run hotpath in the program's module to see its lines")
			continue
		}
		text, _ := os.ReadFile(places[0])
		lines[name] = strings.Split(string(text), "\n")
		source, err1 := os.Stat(places[0])
		built, err2 := os.Stat(binary)
		if err1 == nil && err2 == nil && source.ModTime().After(built.ModTime()) {
			listing.Notes = append(listing.Notes, name+" is newer than the binary, so its lines may have moved")
		}
	}
	for i := range listing.Instructions {
		if instruction := &listing.Instructions[i]; instruction.Line >= 1 && instruction.Line <= len(lines[instruction.File]) {
			instruction.Source = strings.TrimSpace(lines[instruction.File][instruction.Line-1])
		}
	}
}
