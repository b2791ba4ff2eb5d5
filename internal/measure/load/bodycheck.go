package load

import "bytes"

const excerptBytes = 200

// A bodyCheck looks for the expected text in a reply's body, which arrives in pieces
// and is not stored. It keeps the start of a body that may be bad, as an example.
type bodyCheck struct {
	tail    []byte // the end of the earlier pieces, where the text may have begun
	excerpt []byte
	matched bool
}

func (b *bodyCheck) reset() { b.tail, b.excerpt, b.matched = b.tail[:0], b.excerpt[:0], false }

func (b *bodyCheck) take(piece []byte, status int, target *Target) {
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

func (b *bodyCheck) isGood(status int, target *Target) bool {
	return target.goodStatus[status] && (b.matched || len(target.expectBody) == 0)
}
