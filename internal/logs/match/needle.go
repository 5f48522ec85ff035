package match

import (
	"encoding/binary"
	"math/bits"
)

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

// mismatch is the first byte of the word that text, which is no shorter, does not start with; or -1.
func (n *needle) mismatch(text []byte) int {
	for i := range len(n.word) {
		if text[i]|n.mask(i) != n.word[i] {
			return i
		}
	}
	return -1
}

// index is where the word first occurs, or len(text).
func (n *needle) index(text []byte) int {
	places := len(text) - len(n.word) + 1
	for p := 0; p < places; p++ {
		if p += n.probes.first(text[p:], places-p); p == places {
			break
		}
		wrong := n.mismatch(text[p:])
		if wrong < 0 {
			return p
		}
		// Logs repeat themselves, so the byte that exposed this near miss will expose the next.
		n.probe(wrong)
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
