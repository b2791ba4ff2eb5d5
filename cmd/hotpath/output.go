package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/hotpath/hotpath/internal/measure/report"
	"github.com/hotpath/hotpath/internal/measure/result"
)

// output is where and how a command gives its results.
type output struct {
	folder        string
	asJSON, extra bool
}

func (o *output) addFlags(cmd *cobra.Command, folderShorthand string) {
	cmd.Flags().StringVarP(&o.folder, "out", folderShorthand, filepath.FromSlash("_output/wrk"), "`folder` for the files")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print JSON instead of the table")
	cmd.Flags().BoolVar(&o.extra, "latency", false, "also print the latency distribution and the outcomes")
}

// drawings are the names of a page's files, which are wrktest.sh's.
type drawings struct{ html, qps, success string }

func runFiles(stem string) drawings {
	return drawings{stem + ".html", stem + "_qps_ttlb.png", stem + "_successrate.png"}
}

func diffFiles(a, b string) drawings {
	stem := a + "_" + b
	return drawings{stem + ".diff.html", stem + ".qps.ttlb.diff.png", stem + ".successrate.diff.png"}
}

// fileStem makes a name safe as part of a file's, and short enough for two in one.
func fileStem(name string) string {
	reserved := `/\`
	if runtime.GOOS == "windows" {
		reserved += `<>:"|?*`
	}
	stem := strings.Map(func(r rune) rune {
		if strings.ContainsRune(reserved, r) || !unicode.IsGraphic(r) {
			return '_'
		}
		return r
	}, name)
	return strings.ToValidUTF8(stem[:min(len(stem), 110)], "")
}

func (o *output) path(name string) string { return filepath.Join(o.folder, name) }

// claim checks, before any work, that a run can be saved under stem without destroying something else.
func (o *output) claim(stem string, inputs ...string) error {
	for _, name := range []string{stem + ".json", stem + ".dat"} {
		existing, err := os.Stat(o.path(name))
		if err != nil {
			continue
		}
		for _, input := range inputs {
			if info, err := os.Stat(input); err == nil && os.SameFile(existing, info) {
				return fmt.Errorf("the results would overwrite the input %s; choose another --name", input)
			}
		}
		if existing.IsDir() {
			return fmt.Errorf("%s is a folder; choose another --name", o.path(name))
		}
	}
	return o.checkFolder()
}

// checkFolder makes the folder, and checks that it can be written to.
func (o *output) checkFolder() error {
	if err := os.MkdirAll(o.folder, 0o777); err != nil { //nolint:gosec // Results are for sharing, within the umask.
		return fmt.Errorf("--out: %w", err)
	}
	probe, err := os.CreateTemp(o.folder, ".hotpath-*")
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// write replaces a file in one step, so that a kill leaves the old or the new.
func (o *output) write(name string, data []byte) error {
	if err := os.MkdirAll(o.folder, 0o777); err != nil { //nolint:gosec // Results are for sharing, within the umask.
		return fmt.Errorf("--out: %w", err)
	}
	temporary := o.path(fmt.Sprintf(".hotpath-%x", rand.Uint64()))                //nolint:gosec // It need only differ from other shards'.
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666) //nolint:gosec // As for the folder.
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(temporary, o.path(name))
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}

func (o *output) saveRun(stem string, run *result.Run) error {
	data, err := json.MarshalIndent(run, "", "  ")
	if err != nil {
		return err
	}
	if err := o.write(stem+".json", append(data, '\n')); err != nil {
		return err
	}
	return o.write(stem+".dat", run.Dat())
}

// print prints a page, or its data as JSON.
func (o *output) print(cmd *cobra.Command, page *report.Page, data any) error {
	if o.asJSON {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(data)
	}
	return page.WriteText(cmd.OutOrStdout(), o.extra)
}

// present prints a page and draws its files.
func (o *output) present(cmd *cobra.Command, page *report.Page, data any, files drawings) (err error) {
	if err = o.print(cmd, page, data); err != nil {
		return err
	}
	fonts := report.NewFonts(report.SystemFonts())
	defer fonts.Close()
	for i, name := range []string{files.qps, files.success, files.html} {
		var drawn []byte
		if name == files.html {
			drawn, err = page.HTML()
		} else {
			drawn, err = page.PNG(i, fonts)
		}
		if err == nil {
			err = o.write(name, drawn)
		}
		if err != nil {
			return err
		}
	}
	if len(fonts.Missing) > 0 {
		say(cmd, "no installed font has %q for the PNGs; install one, such as Debian's fonts-noto-cjk, or name it in HOTPATH_FONT", string(fonts.Missing))
	}
	say(cmd, "wrote %s, with the PNGs beside it", o.path(files.html))
	return nil
}

// readRuns reads files, looking in the output folder for those that are not
// where they are said to be. It also returns a different file stem for each.
func (o *output) readRuns(paths []string) (runs []*result.Run, stems []string, err error) {
	taken := map[string]int{}
	for i, path := range paths {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			if _, err := os.Stat(o.path(path)); err == nil {
				paths[i], path = o.path(path), o.path(path)
			}
		}
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		run, err := result.Read(path, name)
		if err != nil {
			return nil, nil, err
		}
		runs, stems = append(runs, run), append(stems, fileStem(name))
		taken[stems[i]]++
	}
	for i, stem := range stems {
		if taken[stem] > 1 {
			stems[i], runs[i].Name = fmt.Sprint(stem, "-", i+1), runs[i].Name+" ("+paths[i]+")"
		}
	}
	return runs, stems, nil
}
