package main

import (
	"encoding/json"
	"path/filepath"

	pprof "github.com/google/pprof/profile"
	"github.com/spf13/cobra"

	outputfiles "github.com/hotpath/hotpath/internal/measure/output"
	"github.com/hotpath/hotpath/internal/measure/report"
)

// output holds the flags that say where a command writes its results, and in which form.
type output struct {
	folder        string
	asJSON, extra bool
}

func (o *output) addFlags(cmd *cobra.Command, folderShorthand string) {
	cmd.Flags().StringVarP(&o.folder, "out", folderShorthand, filepath.FromSlash("_output/wrk"), "`folder` for the result files")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print JSON instead of the table")
	cmd.Flags().BoolVar(&o.extra, "latency", false, "also print the latency percentiles, and the number of requests with each outcome")
}

func (o *output) files() outputfiles.Folder { return outputfiles.Folder(o.folder) }

func (o *output) path(name string) string              { return o.files().Path(name) }
func (o *output) checkFolder() error                   { return o.files().Check() }
func (o *output) write(name string, data []byte) error { return o.files().Write(name, data) }
func (o *output) saveProfile(name string, p *pprof.Profile) error {
	return o.files().SaveProfile(name, p)
}
func fileStem(name string) string { return outputfiles.Stem(name) }

// print prints a page, or its data as JSON.
func (o *output) print(cmd *cobra.Command, page *report.Page, data any) error {
	if o.asJSON {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(data)
	}
	return page.WriteText(cmd.OutOrStdout(), o.extra)
}

// present prints a page and writes its files.
func (o *output) present(cmd *cobra.Command, page *report.Page, data any, files outputfiles.PageFiles) error {
	if err := o.print(cmd, page, data); err != nil {
		return err
	}
	fonts := report.InstalledFonts()
	if err := o.files().SavePage(files, page, fonts); err != nil {
		return err
	}
	if len(fonts.Missing) > 0 {
		say(cmd, "no installed font can draw %q in the PNGs; install one, such as Debian's fonts-noto-cjk, or set HOTPATH_FONT to its path", string(fonts.Missing))
	}
	say(cmd, "wrote %s, and the PNG charts in the same folder", o.files().Path(files.HTML))
	return nil
}
