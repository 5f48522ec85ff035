package match

import (
	"bytes"
	"iter"
	"slices"
)

// Scanner applies a Filter to text. It learns as it goes, so each goroutine needs its own.
type Scanner struct {
	sets  [][]finder
	shape *automaton
}

// Scanner starts one.
func (f Filter) Scanner() *Scanner {
	s := &Scanner{}
	if f.shape != nil {
		s.shape = automatonOf(f.shape)
	}
	for _, set := range f.Sets {
		s.sets = append(s.sets, finders(set, f.Fold))
	}
	return s
}

// finder seeks one word or several.
type finder interface {
	// index is a place inside a word that is on the first line to hold one, or len(text).
	index(text []byte) int
}

func finders(words []string, fold bool) []finder {
	var all []finder
	var together []needle
	for _, word := range words {
		if n := newNeedle(word, fold); len(words) > 1 && fitsBundle(word) {
			together = append(together, n)
		} else {
			all = append(all, &n)
		}
	}
	for some := range slices.Chunk(together, bundleSize) {
		all = append(all, newBundle(some))
	}
	return all
}

// Tuned puts first the set that is rarest in a sample of the text, since the first is sought everywhere.
func (f Filter) Tuned(sample []byte) Filter {
	if len(f.Sets) < 2 {
		return f
	}
	lines := func(set []string) (n int) {
		for range (Filter{Sets: [][]string{set}, Fold: f.Fold}).Scanner().Lines(sample) {
			n++
		}
		return n
	}
	f.Sets = slices.Clone(f.Sets)
	slices.SortStableFunc(f.Sets, func(a, b []string) int { return lines(a) - lines(b) })
	return f
}

// Lines yields, in order, the bounds of each line that passes, without its line break.
func (s *Scanner) Lines(text []byte) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		// ahead is what each finder of the first set finds next.
		var ahead [maxWords]int
		for at := 0; at < len(text); {
			hit := at
			if len(s.sets) > 0 {
				hit = len(text)
				for i := range s.sets[0] {
					if at == 0 || ahead[i] < at {
						ahead[i] = at + s.sets[0][i].index(text[at:])
					}
					hit = min(hit, ahead[i])
				}
			}
			if hit == len(text) {
				return
			}
			from, to := at+lineStart(text[at:hit]), len(text)
			if n := bytes.IndexByte(text[hit:], '\n'); n >= 0 {
				to = hit + n
			}
			if s.holdsRest(text, from, to) && !yield(from, to) {
				return
			}
			at = to + 1
		}
	}
}

// lineStart is where the last line starts. Searching forwards is vectorised, and searching backwards is not.
func lineStart(text []byte) int {
	const usualLine = 256
	from := max(0, len(text)-usualLine)
	start := from
	for n := 0; n >= 0; start += n + 1 {
		n = bytes.IndexByte(text[start:], '\n')
	}
	if start > from {
		return start
	}
	return bytes.LastIndexByte(text[:from], '\n') + 1
}

func (s *Scanner) holdsRest(text []byte, from, to int) bool {
	// Looking a little past the line lets the vector loop cover all of it.
	padded := text[from:min(to+stride, len(text))]
sets:
	for _, set := range s.sets[min(1, len(s.sets)):] {
		for i := range set {
			if set[i].index(padded) < to-from {
				continue sets
			}
		}
		return false
	}
	return s.shape == nil || s.shape.end(text[from:to]) >= 0
}
