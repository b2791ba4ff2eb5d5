package report

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/math/fixed"
)

// Fonts draws text in a built-in font, and looks through the system's fonts for
// characters that it lacks.
type Fonts struct {
	// Missing holds the characters that no font had. They are drawn as U+XXXX.
	Missing []rune

	folders []string
	loaded  []*typeface
	files   []*os.File
	paths   []string
}

// SystemFonts returns the folders in which systems keep fonts, after
// HOTPATH_FONT, which may name a file or a folder.
func SystemFonts() []string {
	folders := []string{os.Getenv("HOTPATH_FONT"), "/usr/share/fonts", "/usr/local/share/fonts", "/System/Library/Fonts", "/Library/Fonts"}
	if home, err := os.UserHomeDir(); err == nil {
		for _, folder := range []string{".local/share/fonts", ".fonts", "Library/Fonts"} {
			folders = append(folders, filepath.Join(home, folder))
		}
	}
	if windows := os.Getenv("WINDIR"); windows != "" {
		folders = append(folders, filepath.Join(windows, "Fonts"))
	}
	return folders
}

// NewFonts returns fonts that must be closed. It reads no folder until it needs to.
func NewFonts(folders []string) *Fonts {
	return &Fonts{folders: folders, loaded: []*typeface{readTypeface(bytes.NewReader(goregular.TTF))}}
}

// Close releases the system's fonts.
func (f *Fonts) Close() {
	for _, file := range f.files {
		_ = file.Close()
	}
}

var (
	fontFile = regexp.MustCompile(`(?i)\.(ttf|ttc|otf|otc)$`)
	// These have many scripts in a regular weight, so they are tried first.
	likelyFont = regexp.MustCompile(`(?i)sanscjk.*regular|sourcehansans.*regular|wqy|fallback|msyh\.|hiragino sans gb|arial unicode`)
)

func (f *Fonts) list() {
	for _, folder := range f.folders {
		var likely, others []string
		_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error { // Most of the folders do not exist.
			if fontFile.MatchString(path) && likelyFont.MatchString(filepath.Base(path)) {
				likely = append(likely, path)
			} else if fontFile.MatchString(path) && !strings.Contains(path, "LastResort") {
				others = append(others, path)
			}
			return nil
		})
		f.paths = slices.Concat(f.paths, likely, others)
	}
	f.folders = nil
}

// find returns a font that has r, or nil.
func (f *Fonts) find(r rune) *typeface {
	if i := slices.IndexFunc(f.loaded, func(t *typeface) bool { return t.has(r) }); i >= 0 {
		return f.loaded[i]
	} else if slices.Contains(f.Missing, r) {
		return nil
	}
	f.list()
	for _, path := range f.paths {
		file, err := os.Open(path) //nolint:gosec // It is in a folder of fonts.
		if err != nil {
			continue
		}
		if t := readTypeface(file); t != nil && t.has(r) {
			f.loaded, f.files = append(f.loaded, t), append(f.files, file)
			return t
		}
		_ = file.Close()
	}
	f.Missing = append(f.Missing, r)
	return nil
}

// write draws text from a point on its baseline. If it is wider than width, its middle is left out.
func (f *Fonts) write(canvas draw.Image, text string, size float64, at image.Point, width int) {
	type piece struct {
		face font.Face
		text string
	}
	faces := map[*typeface]font.Face{}
	newPiece := func(r rune) piece {
		t, text := f.find(r), string(r)
		if t == nil {
			t, text = f.loaded[0], fmt.Sprintf("[%U]", r)
		}
		if faces[t] == nil {
			faces[t] = t.face(size)
		}
		return piece{faces[t], text}
	}
	var pieces []piece
	var total fixed.Int26_6
	runes := []rune(Printable(text))
	if len(runes) > 2*width { // Far more than can fit.
		runes = slices.Delete(runes, width, len(runes)-width)
	}
	for _, r := range runes {
		pieces = append(pieces, newPiece(r))
		total += font.MeasureString(pieces[len(pieces)-1].face, pieces[len(pieces)-1].text)
	}
	if total.Ceil() > width {
		for total.Ceil() > width-int(size) {
			middle := len(pieces) / 2
			total -= font.MeasureString(pieces[middle].face, pieces[middle].text)
			pieces = slices.Delete(pieces, middle, middle+1)
		}
		pieces = slices.Insert(pieces, (len(pieces)+1)/2, newPiece('…'))
	}
	pen := font.Drawer{Dst: canvas, Src: image.Black, Dot: fixed.P(at.X, at.Y)}
	for _, p := range pieces {
		pen.Face = p.face
		pen.DrawString(p.text)
	}
}
