package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hotpath/hotpath/internal/measure/load"
	"github.com/hotpath/hotpath/internal/measure/result"
)

// progress redraws one line on a terminal. In a log it writes a line as each level starts and ends.
type progress struct {
	cmd      *cobra.Command
	sweep    *load.Sweep
	terminal *os.File
	step     load.Step
	drawn    int
}

func newProgress(cmd *cobra.Command, sweep *load.Sweep) *progress {
	p := &progress{cmd: cmd, sweep: sweep}
	if file, ok := cmd.ErrOrStderr().(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = file
	}
	return p
}

func (p *progress) label() string {
	label := p.step.Label()
	if p.step.Baseline {
		label += ", baseline"
	}
	if p.step.Of > 0 {
		return fmt.Sprintf("[%d/%d] %s", p.step.Number, p.step.Of, label)
	}
	return "[search] " + label
}

func (p *progress) left(elapsed time.Duration) string {
	left := (max(p.sweep.Warmup+p.sweep.Duration-elapsed, 0) + p.step.Rest).Round(time.Second)
	if p.step.Of == 0 {
		return left.String() + " left at this rate"
	}
	return left.String() + " left"
}

func (p *progress) begin(step load.Step) {
	p.clear()
	p.step = step
	if wait := time.Until(step.At); wait > time.Second {
		say(p.cmd, "%s: starts in %v", p.label(), wait.Round(time.Second))
	} else if p.terminal == nil {
		say(p.cmd, "%s: running, %s", p.label(), p.left(0))
	}
}

func (p *progress) update(now load.Progress) {
	if p.terminal == nil {
		return
	}
	state := "warming up"
	if measured := now.Elapsed - p.sweep.Warmup; measured > p.sweep.Duration {
		state = fmt.Sprintf("waiting up to %v for the last replies", (p.sweep.Duration + p.sweep.Timeout - measured).Round(time.Second))
	} else if measured > 100*time.Millisecond {
		state = fmt.Sprintf("%.0f QPS, %d failed", float64(now.Good)/measured.Seconds(), now.Failed)
	}
	line := fmt.Sprintf("%s: %s, %s", p.label(), state, p.left(now.Elapsed))
	if width, _, err := term.GetSize(int(p.terminal.Fd())); err == nil && width > 1 {
		line = line[:min(len(line), width-1)]
	}
	p.cmd.PrintErrf("\r%-*s", p.drawn, line)
	p.drawn = len(line)
}

func (p *progress) clear() {
	if p.drawn > 0 {
		p.cmd.PrintErr("\r", strings.Repeat(" ", p.drawn), "\r")
		p.drawn = 0
	}
}

func (p *progress) end(level *result.Level) {
	p.clear()
	if level.Skipped != "" {
		say(p.cmd, "%s: skipped: %s", p.label(), level.Skipped)
		return
	}
	line := fmt.Sprintf("%s: %.1f QPS, %s%% success", p.label(), level.QPS, result.FormatSuccess(level.SuccessPercent))
	if len(level.Outages) > 0 && level.OK > 0 {
		line += "; " + level.DescribeOutages()
	}
	say(p.cmd, "%s", line)
}
