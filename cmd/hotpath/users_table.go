package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/hotpath/hotpath/internal/users/table"
)

var delimiters = map[string]byte{
	"": 0, ",": ',', "comma": ',', ";": ';', "semicolon": ';', "\t": '\t', `\t`: '\t', "tab": '\t', "|": '|', "bar": '|',
}

// tableFlags adds the flags that say how to read a file of users, and returns a
// function that reads them.
func tableFlags(cmd *cobra.Command) func() (table.Options, error) {
	var options table.Options
	flags := cmd.Flags()
	flags.StringVar(&options.UsernameColumn, "username-column", "", "`name` or number of the column that users log in with")
	flags.StringVar(&options.HashColumn, "hash-column", "", "`name` or number of the column of password hashes")
	flags.StringVar(&options.Encoding, "encoding", "", "`encoding` of a file that is not UTF-8, UTF-16 or GBK, such as windows-1252")
	delimiter := flags.String("delimiter", "", "comma, semicolon, tab or bar (default: whichever fits the header)")
	return func() (table.Options, error) {
		var known bool
		if options.Delimiter, known = delimiters[*delimiter]; !known {
			return options, fmt.Errorf("unknown delimiter %q; use comma, semicolon, tab or bar", *delimiter)
		}
		return options, nil
	}
}

func sayHowTableWasRead(cmd *cobra.Command, summary table.Summary, repaired string) {
	columns := fmt.Sprintf("usernames from column %q and hashes from %q", summary.UsernameColumn, summary.HashColumn)
	if summary.UsernameColumn == "" {
		columns = fmt.Sprintf("hashes from column %q", summary.HashColumn)
	}
	say(cmd, "read %s in %s, with %s", summary.Format, summary.Encoding, columns)
	for _, repair := range summary.Repairs {
		say(cmd, "%s %s, first on line %d: %s", repaired, count(int64(repair.Rows), "row"), repair.FirstLine, repair.What)
	}
}

// openSeekable opens a file, or stdin for "-". Telling the encoding takes a pass
// of its own, so a pipe is first copied to a private temporary file.
func openSeekable(name string, stdin io.Reader) (io.ReadSeeker, func(), error) {
	source := stdin
	if name != "-" {
		file, err := os.Open(name) //nolint:gosec // The operator names the file.
		if err != nil {
			return nil, nil, err
		}
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, func() { _ = file.Close() }, nil
		}
		defer file.Close() //nolint:errcheck // It is only read.
		source = file
	}
	spool, err := os.CreateTemp("", "hotpath-import-")
	if err != nil {
		return nil, nil, err
	}
	// Unlinked now, the hashes are gone however the process ends. Windows
	// refuses while the file is open.
	unlinked := os.Remove(spool.Name()) == nil
	discard := func() {
		if _ = spool.Close(); !unlinked {
			_ = os.Remove(spool.Name())
		}
	}
	if _, err = io.Copy(spool, source); err == nil {
		_, err = spool.Seek(0, io.SeekStart)
	}
	if err != nil {
		discard()
		return nil, nil, err
	}
	return spool, discard, nil
}
