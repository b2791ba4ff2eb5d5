package report

import (
	"io"
	"strings"

	"github.com/golang/freetype/truetype"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// A typeface is a font file, whichever library could read it.
type typeface struct {
	has  func(rune) bool
	face func(size float64) font.Face
}

// readTypeface returns nil for a file that is not a font. It takes two libraries:
// only sfnt reads the outlines of Noto CJK, and it refuses the unaligned tables of WenQuanYi.
func readTypeface(file io.ReaderAt) *typeface {
	if collection, err := sfnt.ParseCollectionReaderAt(file); err == nil {
		if parsed, err := collection.Font(simplifiedChinese(collection)); err == nil {
			return openTypeface(parsed)
		}
	}
	data, _ := io.ReadAll(io.NewSectionReader(file, 0, 64<<20)) // What is cut short will not parse.
	parsed, err := truetype.Parse(data)
	if err != nil {
		return nil
	}
	return &typeface{
		has:  func(r rune) bool { return parsed.Index(r) != 0 },
		face: func(size float64) font.Face { return truetype.NewFace(parsed, &truetype.Options{Size: size}) },
	}
}

func openTypeface(parsed *sfnt.Font) *typeface {
	return &typeface{
		has: func(r rune) bool {
			index, err := parsed.GlyphIndex(nil, r)
			if err == nil && index != 0 {
				_, err = parsed.LoadGlyph(nil, index, fixed.I(16), nil) // Colour glyphs cannot be drawn.
			}
			return err == nil && index != 0
		},
		face: func(size float64) font.Face {
			face, _ := opentype.NewFace(parsed, &opentype.FaceOptions{Size: size, DPI: 72}) // It has no failure.
			return face
		},
	}
}

// simplifiedChinese returns the index of that variant in a collection, or 0.
// Noto's collections start with the Japanese shapes.
func simplifiedChinese(collection *sfnt.Collection) int {
	for i := range collection.NumFonts() {
		if variant, err := collection.Font(i); err == nil {
			if family, _ := variant.Name(nil, sfnt.NameIDFamily); strings.HasSuffix(family, " SC") {
				return i
			}
		}
	}
	return 0
}
