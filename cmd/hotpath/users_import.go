package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/hotpath/hotpath/internal/importer"
	"github.com/hotpath/hotpath/internal/store"
)

var delimiters = map[string]byte{
	"": 0, ",": ',', "comma": ',', ";": ';', "semicolon": ';', "\t": '\t', `\t`: '\t', "tab": '\t', "|": '|', "bar": '|',
}

func usersImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "import FILE", Short: "Add every user in a CSV, TSV or JSON Lines file, or none", Args: exactly(1),
		Example: "  hotpath users import users.csv\n" +
			"  psql --csv -c 'TABLE \"user\"' | hotpath users import - --username-column email",
	}
	var options importer.Options
	database := databaseFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&options.UsernameColumn, "username-column", "", "`name` or number of the column that users log in with")
	flags.StringVar(&options.HashColumn, "hash-column", "", "`name` or number of the column of password hashes")
	flags.StringVar(&options.Encoding, "encoding", "", "`encoding` of a file that is not UTF-8, UTF-16 or GBK, such as windows-1252")
	delimiter := flags.String("delimiter", "", "comma, semicolon, tab or bar (default: whichever fits the header)")
	flags.BoolVar(&options.Replace, "replace", false, "give existing users the file's hash, and end their sessions")
	flags.BoolVar(&options.SkipEmpty, "skip-empty", false, "leave out users whose hash is empty or NULL")
	asJSON := flags.Bool("json", false, "print the result as JSON")

	cmd.RunE = func(cmd *cobra.Command, arguments []string) (err error) {
		var known bool
		if options.Delimiter, known = delimiters[*delimiter]; !known {
			return fmt.Errorf("unknown delimiter %q; use comma, semicolon, tab or bar", *delimiter)
		}
		name := arguments[0]
		file, closeFile, err := openSeekable(name, cmd.InOrStdin())
		if err != nil {
			return err
		}
		defer closeFile()
		ctx, stop := untilInterrupted(cmd)
		defer stop()
		users, err := store.Open(ctx, *database)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, users.Close()) }()

		result, err := importer.Import(ctx, users, file, options)
		for _, bad := range result.BadRows {
			say(cmd, "%s: line %d: %s", name, bad.Line, bad.Cause)
		}
		if err != nil {
			return fmt.Errorf("%s: %w; nothing was imported", name, err)
		}
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(result)
		}
		return printImport(cmd, result)
	}
	return cmd
}

func printImport(cmd *cobra.Command, result importer.Result) error {
	say(cmd, "read %s in %s, with usernames from column %q and hashes from %q", result.Format, result.Encoding, result.UsernameColumn, result.HashColumn)
	for _, repair := range result.Repairs {
		say(cmd, "repaired %s, first on line %d: %s", count(int64(repair.Rows), "row"), repair.FirstLine, repair.What)
	}
	if result.Weak > 0 {
		say(cmd, "warning: %s with a plain or fast hash; `hotpath serve --rehash` upgrades each at login", count(result.Weak, "row"))
	}
	line := "imported " + count(result.Added, "user")
	for _, other := range []struct {
		n    int64
		what string
	}{{result.Replaced, "replaced"}, {result.Unchanged, "already present"}, {result.Skipped, "skipped for an empty hash"}} {
		if other.n > 0 {
			line += fmt.Sprintf(", %d %s", other.n, other.what)
		}
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), line)
	return err
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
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
