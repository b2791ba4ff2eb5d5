package main

import (
	"bytes"
	"cmp"
	"fmt"

	pprof "github.com/google/pprof/profile"
	"github.com/spf13/cobra"

	"github.com/hotpath/hotpath/internal/measure/profile"
	"github.com/hotpath/hotpath/internal/measure/report"
	"github.com/hotpath/hotpath/internal/measure/result"
)

// profileSaver keeps each level's profiles beside the run, and says once why they are missing.
func (o *output) profileSaver(cmd *cobra.Command, stem string, progress *progress) func(result.Load, profile.Capture, error) error {
	told := false
	return func(load result.Load, capture profile.Capture, missing error) error {
		if missing != nil && !told {
			told = true
			progress.clear()
			say(cmd, "%s; the run goes on", report.Printable(missing.Error()))
		}
		name := fmt.Sprintf("%s.c%d", stem, load.Connections)
		if load.Rate > 0 {
			name += fmt.Sprintf(".r%g", load.Rate)
		}
		return cmp.Or(o.saveProfile(name+".cpu.pprof", capture.CPU), o.saveProfile(name+".allocs.pprof", capture.Allocations))
	}
}

func (o *output) saveProfile(name string, p *pprof.Profile) error {
	if p == nil {
		return nil
	}
	var data bytes.Buffer
	if err := p.Write(&data); err != nil {
		return err
	}
	return o.write(name, data.Bytes())
}
