package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// An example's arguments end at a pipe, a redirection or a comment.
var (
	invocation = regexp.MustCompile(`\bhotpath ((?:'[^']*'|[^|&>#)\n'])*)`)
	word       = regexp.MustCompile(`'[^']*'|\S+`)
)

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if help := string(hotpath(t, append(strings.Fields(cmd.CommandPath())[1:], "--help")...)); !strings.Contains(help, "Examples:") || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		for _, match := range invocation.FindAllStringSubmatch(cmd.Example, -1) {
			var arguments []string
			for _, argument := range word.FindAllString(match[1], -1) {
				arguments = append(arguments, strings.Trim(argument, "'"))
			}
			found, rest, err := rootCommand().Find(arguments)
			if err == nil {
				err = found.ParseFlags(rest)
			}
			if err == nil {
				err = found.ValidateArgs(found.Flags().Args())
			}
			if err != nil || found.HasSubCommands() {
				t.Errorf("%s: %v", match[0], err)
			}
		}
		for _, subcommand := range cmd.Commands() {
			check(subcommand)
		}
	}
	check(rootCommand())
}
