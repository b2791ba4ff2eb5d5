package load

import "bytes"

const excerptBytes = 200

// A body looks for the expected text in a reply's body as it passes, and keeps
// the start of one that may fail.
type body struct {
	tail    []byte // where the text may have begun in earlier pieces
	excerpt []byte
	matched bool
}

func (b *body) reset() { b.tail, b.excerpt, b.matched = b.tail[:0], b.excerpt[:0], false }

func (b *body) take(piece []byte, status int, target *Target) {
	want := target.expectBody
	if len(want) > 0 && !b.matched {
		overlap := len(want) - 1
		b.tail = append(b.tail, piece[:min(len(piece), overlap)]...)
		b.matched = bytes.Contains(piece, want) || bytes.Contains(b.tail, want)
		end := b.tail
		if len(piece) > overlap {
			end = piece
		}
		b.tail = append(b.tail[:0], end[max(len(end)-overlap, 0):]...)
	}
	if !target.private && !b.isGood(status, target) {
		b.excerpt = append(b.excerpt, piece[:min(len(piece), excerptBytes-len(b.excerpt))]...)
	}
}

func (b *body) isGood(status int, target *Target) bool {
	return target.goodStatus[status] && (b.matched || len(target.expectBody) == 0)
}
