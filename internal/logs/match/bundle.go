package match

import (
	"math/bits"
	"strings"
	"unicode/utf8"
)

// bundle finds any of several words in one pass. Each word has a bit and a window of four of its bytes.
// A place is worth a look if the low halves of the four bytes there all have one word's bit in their tables.
// A letter's low half is the same in either case.
type bundle struct {
	words   []needle
	windows [bundleSize]int
	tables  nibbleTables
	// The last near miss: which word, or -1, and at which of its bytes.
	missed, wrong int
}

const bundleSize, windowSize = 8, 4

type nibbleTables [windowSize][16]byte

func fitsBundle(word string) bool {
	return len(word) >= windowSize && !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf })
}

func newBundle(words []needle) *bundle {
	b := &bundle{words: words, missed: -1}
	for w := range words {
		b.cover(w, 0)
	}
	return b
}

// cover moves a word's window so that it holds one of its bytes, with as many as it can of those before.
func (b *bundle) cover(w, at int) {
	word, from := b.words[w].word, max(0, at+1-windowSize)
	for i := range b.tables {
		b.tables[i][word[b.windows[w]+i]%16] &^= 1 << w
		b.tables[i][word[from+i]%16] |= 1 << w
	}
	b.windows[w] = from
}

func (b *bundle) index(text []byte) int {
	// Logs repeat themselves, so the byte that exposed a near miss will expose the next. If the window held
	// that byte already, its low half is not enough, and the window moves on. Never during a pass, which
	// could then step over a word.
	if w := b.missed; w >= 0 {
		if from := b.windows[w]; from <= b.wrong && b.wrong < from+windowSize {
			b.wrong = (from + windowSize) % len(b.words[w].word)
		}
		b.cover(w, b.wrong)
		b.missed = -1
	}
	places := len(text) - windowSize + 1
	for p := 0; p < places; p++ {
		if p += b.tables.first(text[p:], places-p); p == places {
			break
		}
		for words := b.tables.words(text[p:]); words != 0; words &= words - 1 {
			w := bits.TrailingZeros8(words)
			start := p - b.windows[w]
			if start < 0 || start+len(b.words[w].word) > len(text) {
				continue
			}
			wrong := b.words[w].mismatch(text[start:])
			if wrong < 0 {
				return p
			}
			b.missed, b.wrong = w, wrong
		}
	}
	return len(text)
}

// words has the bit of each word whose window could be at the start of text.
func (t *nibbleTables) words(text []byte) byte {
	if text[0]|text[1]|text[2]|text[3] >= utf8.RuneSelf {
		return 0
	}
	return t[0][text[0]%16] & t[1][text[1]%16] & t[2][text[2]%16] & t[3][text[3]%16]
}

// firstPlain is the first of the leading places that is worth a look, or places.
func (t *nibbleTables) firstPlain(text []byte, places int) int {
	for i := range places {
		if t.words(text[i:]) != 0 {
			return i
		}
	}
	return places
}
