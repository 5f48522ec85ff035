package match

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
)

// Scanner applies a Filter to text. It learns as it goes, so each goroutine needs its own.
type Scanner struct {
	sets  [][]needle
	shape *automaton
}

// Scanner starts one.
func (f Filter) Scanner() *Scanner {
	s := &Scanner{}
	if f.shape != nil {
		s.shape = automatonOf(f.shape)
	}
	for _, set := range f.Sets {
		var needles []needle
		for _, word := range set {
			needles = append(needles, newNeedle(word, f.Fold))
		}
		s.sets = append(s.sets, needles)
	}
	return s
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
		// ahead is where each word of the first set next occurs.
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
			from, to := at+bytes.LastIndexByte(text[at:hit], '\n')+1, len(text)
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

// needle finds one word by looking for three of its bytes at once.
type needle struct {
	word   string
	fold   bool
	probes probes
	turn   int
}

// probes passes position p when text[p+at[i]] | mask[i] == want[i] for each i.
type probes struct {
	at         [3]int
	mask, want [3]byte
}

func newNeedle(word string, fold bool) needle {
	n := needle{word: word, fold: fold}
	for _, at := range []int{0, len(word) / 2, len(word) - 1} {
		n.probe(at)
	}
	return n
}

func (n *needle) mask(at int) byte {
	if c := n.word[at]; n.fold && 'a' <= c && c <= 'z' {
		return 'a' - 'A'
	}
	return 0
}

func (n *needle) probe(at int) {
	n.probes.at[n.turn], n.probes.mask[n.turn], n.probes.want[n.turn] = at, n.mask(at), n.word[at]
	n.turn = (n.turn + 1) % len(n.probes.at)
}

// index is where the word first occurs, or len(text).
func (n *needle) index(text []byte) int {
	places := len(text) - len(n.word) + 1
search:
	for p := 0; p < places; p++ {
		if p += n.probes.first(text[p:], places-p); p == places {
			break
		}
		for i := range len(n.word) {
			if text[p+i]|n.mask(i) != n.word[i] {
				// Logs repeat themselves, so the byte that exposed this near miss will expose the next.
				n.probe(i)
				continue search
			}
		}
		return p
	}
	return len(text)
}

// firstPlain is the first of the leading places that passes, or places.
func (p *probes) firstPlain(text []byte, places int) int {
	a, b, c := text[p.at[0]:][:places], text[p.at[1]:][:places], text[p.at[2]:][:places]
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	differs := func(text []byte, i int) uint64 {
		return (binary.LittleEndian.Uint64(text) | uint64(p.mask[i])*ones) ^ uint64(p.want[i])*ones
	}
	i := 0
	for ; i+8 <= places; i += 8 {
		x := differs(a[i:], 0) | differs(b[i:], 1) | differs(c[i:], 2)
		if zeros := (x - ones) &^ x & highs; zeros != 0 {
			return i + bits.TrailingZeros64(zeros)/8
		}
	}
	for ; i < places; i++ {
		if a[i]|p.mask[0] == p.want[0] && b[i]|p.mask[1] == p.want[1] && c[i]|p.mask[2] == p.want[2] {
			break
		}
	}
	return i
}

// stride is how many places the vector loop tries at a time.
const stride = 64
