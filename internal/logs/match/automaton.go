package match

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// automaton runs a regular expression as a DFA whose states are built when first reached. It costs one
// table look-up a byte, where package regexp, which also tracks where groups start, costs tens.
type automaton struct {
	prog *syntax.Prog

	// A state is known by the index of its row in next.
	next   []int32
	wide   map[edge]int32 // transitions on runes past ASCII
	states []state
	known  map[string]int32

	seen []bool
}

// state is the threads that wait for the next rune, and a rune of the same kind as the last.
type state struct {
	threads []uint32
	last    rune
}

type edge struct {
	from int32
	on   rune
}

const (
	endOfLine = utf8.RuneSelf // the last column of a row
	rowSize   = endOfLine + 1

	unbuilt, matched = -1, -2

	// Past these the cache starts afresh, which bounds memory for any expression.
	maxStates, maxWideEdges = 1024, 1 << 15
)

// end is where the first match to finish does so, or -1.
func (a *automaton) end(line []byte) int {
	if a.next == nil {
		a.reset()
	}
	at := int32(0)
	for i := 0; ; {
		for next := a.next; i < len(line) && line[i] < utf8.RuneSelf; i++ {
			to := next[at+int32(line[i])]
			if to < 0 {
				break
			}
			at = to
		}
		r, size := decode(line[i:])
		if at = a.step(at, r); at == matched {
			return i
		}
		if size == 0 {
			return -1
		}
		i += size
	}
}

// decode gives -1 at the end of the line.
func decode(text []byte) (rune, int) {
	switch r, size := utf8.DecodeRune(text); {
	case size == 0:
		return -1, 0
	case r == utf8.RuneError && size == 1:
		return rune(text[0]), 1
	case foldsToASCII(r):
		return utf8.RuneError, size
	default:
		return r, size
	}
}

// foldsToASCII is true of the Kelvin sign and the long s. A Filter does not follow that fold, so they match no letter.
func foldsToASCII(r rune) bool { return r == '\u212a' || r == '\u017f' }

func (a *automaton) reset() {
	a.next, a.states = a.next[:0], a.states[:0]
	a.wide, a.known, a.seen = map[edge]int32{}, map[string]int32{}, make([]bool, len(a.prog.Inst))
	a.intern(state{last: -1})
}

func (a *automaton) step(from int32, r rune) int32 {
	column := r
	if r < 0 {
		column = endOfLine
	}
	if r < utf8.RuneSelf && a.next[from+column] != unbuilt {
		return a.next[from+column]
	}
	if to, ok := a.wide[edge{from, r}]; ok {
		return to
	}
	s, done := a.advance(a.states[from/rowSize], r)
	to := int32(matched)
	if !done {
		if len(a.states) >= maxStates || len(a.wide) >= maxWideEdges {
			a.reset()
			return a.intern(s)
		}
		to = a.intern(s)
	}
	if r < utf8.RuneSelf {
		a.next[from+column] = to
	} else {
		a.wide[edge{from, r}] = to
	}
	return to
}

// advance moves every thread, and a new one, over r. It reports whether one matched before r.
func (a *automaton) advance(s state, r rune) (state, bool) {
	clear(a.seen)
	here := syntax.EmptyOpContext(s.last, r)
	to := state{last: ' '}
	if syntax.IsWordChar(r) {
		to.last = 'a'
	} else if r == '\n' {
		to.last = r
	}
	for stack := append(slices.Clone(s.threads), uint32(a.prog.Start)); len(stack) > 0; {
		pc := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; a.seen[pc] {
			continue
		}
		a.seen[pc] = true
		switch inst := &a.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return to, true
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^here == 0 {
				stack = append(stack, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if r >= 0 && inst.MatchRune(r) {
				to.threads = append(to.threads, inst.Out)
			}
		case syntax.InstFail:
		}
	}
	slices.Sort(to.threads)
	to.threads = slices.Compact(to.threads)
	return to, false
}

func (a *automaton) intern(s state) int32 {
	key := []byte{byte(s.last)}
	for _, pc := range s.threads {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	row, ok := a.known[string(key)]
	if !ok {
		row = int32(len(a.next))
		a.known[string(key)], a.states = row, append(a.states, s)
		a.next = append(a.next, slices.Repeat([]int32{unbuilt}, rowSize)...)
	}
	return row
}
