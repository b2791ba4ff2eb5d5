package main

import (
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hotpath/hotpath/password"
)

// A passwordInput reads a password from stdin. An argument would be visible in the
// process list and the shell's history.
type passwordInput struct {
	raw     bool
	confirm bool // on a terminal, ask twice
}

func newPasswordInput(cmd *cobra.Command, confirm bool) *passwordInput {
	p := &passwordInput{confirm: confirm}
	cmd.Flags().BoolVar(&p.raw, "raw", false, "use all of stdin as the password, including line endings")
	return p
}

func (p *passwordInput) read(cmd *cobra.Command) (string, error) {
	if file, ok := cmd.InOrStdin().(*os.File); ok && term.IsTerminal(int(file.Fd())) && !p.raw {
		return p.ask(cmd, int(file.Fd()))
	}
	const bom = "\ufeff"
	const limit = password.MaxLength + len(bom+"\r\n")
	data, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), int64(limit)+1))
	text := string(data)
	switch {
	case err != nil:
		return "", err
	case len(text) > limit:
		return "", password.ErrTooLong
	case p.raw:
		return text, nil
	case !utf8.ValidString(text):
		return "", errors.New("the password on stdin is not UTF-8; convert it, or pass --raw to use its bytes unchanged")
	}
	text = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(text, bom), "\n"), "\r")
	if strings.ContainsAny(text, "\r\n") {
		return "", errors.New("stdin has more than one line; use --raw if the password has line breaks")
	}
	return text, nil
}

func (p *passwordInput) ask(cmd *cobra.Command, terminal int) (string, error) {
	first, err := prompt(cmd, terminal, "Password: ")
	if err != nil || !p.confirm {
		return first, err
	}
	second, err := prompt(cmd, terminal, "Again: ")
	if err == nil && first != second {
		err = errors.New("the two passwords do not match")
	}
	return first, err
}

// prompt reads a line without echo, and turns echo back on after Ctrl-C too.
func prompt(cmd *cobra.Command, terminal int, question string) (string, error) {
	state, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	ctx, stop := untilInterrupted(cmd)
	defer stop()
	cmd.PrintErr(question)
	defer cmd.PrintErrln()
	var line []byte
	read := make(chan error, 1)
	go func() {
		var err error
		line, err = term.ReadPassword(terminal)
		read <- err
	}()
	select {
	case err := <-read:
		return string(line), err
	case <-ctx.Done():
		return "", errors.Join(errors.New("interrupted"), term.Restore(terminal, state))
	}
}
