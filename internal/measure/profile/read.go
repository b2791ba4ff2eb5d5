// Package profile reads and captures pprof profiles, and breaks their samples down
// by function, middleware, known cause and instruction.
package profile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/hotpath/hotpath/internal/textfile"
)

// Limits on a profile.
const (
	MaxSize   = 256 << 20 // before and after decompression
	maxFrames = 200_000_000
)

var errNotAProfile = errors.New("it is not a pprof profile, or it is truncated")

// Read opens a profile in pprof's binary format.
func Read(path string) (*pprof.Profile, error) {
	data, err := textfile.ReadBytes(path, MaxSize)
	if err != nil {
		return nil, err
	}
	p, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// Parse decodes a profile in pprof's binary format, which may be compressed with gzip.
func Parse(data []byte) (p *pprof.Profile, err error) {
	head := string(data[:min(len(data), 40)])
	switch {
	case len(data) == 0:
		return nil, errors.New("it is empty; a CPU profile is written only when profiling stops")
	case strings.HasPrefix(head, "\x1f\x8b"):
		if data, err = decompress(data); err != nil {
			return nil, err
		}
	case strings.HasPrefix(head, "\xff\xfe"):
		return nil, errors.New("it was damaged by being saved as UTF-16 text, as PowerShell's > does; download it again with curl -o")
	case strings.HasPrefix(head, "go 1.") && strings.Contains(head, " trace"):
		return nil, errors.New("it is an execution trace, not a pprof profile; open it with `go tool trace`")
	case strings.Contains(head, " profile: "):
		return nil, errors.New("it is the text form of a profile; fetch it without ?debug=")
	}
	// The library's other parsers guess at old text formats, which hold no function names.
	if p, err = pprof.ParseUncompressed(data); err != nil || len(p.SampleType) == 0 || p.CheckValid() != nil || p.RemoveUninteresting() != nil {
		return nil, errNotAProfile
	}
	frames := 0
	for _, sample := range p.Sample {
		for _, location := range sample.Location {
			frames += max(len(location.Line), 1)
		}
	}
	if frames > maxFrames {
		return nil, fmt.Errorf("its stacks have more than the limit of %d frames", maxFrames)
	}
	return p, nil
}

func decompress(data []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(reader, MaxSize+1))
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("it is truncated")
	case err != nil:
		return nil, fmt.Errorf("it is damaged: %w", err)
	case len(data) > MaxSize:
		return nil, fmt.Errorf("it decompresses to more than the limit of %d MiB", MaxSize>>20)
	}
	return data, nil
}

// sampleIndex finds a type of sample by name. For "" it chooses as `go tool pprof` does.
func sampleIndex(p *pprof.Profile, name string) (int, error) {
	var names []string
	for _, kind := range p.SampleType {
		names = append(names, kind.Type)
	}
	if name == "" {
		if name = p.DefaultSampleType; !slices.Contains(names, name) {
			return len(names) - 1, nil
		}
	}
	if index := slices.Index(names, name); index >= 0 {
		return index, nil
	}
	return 0, fmt.Errorf("the profile has no samples of type %q, only %q", name, names)
}
