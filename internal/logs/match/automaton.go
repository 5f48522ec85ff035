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
	// bounded says that the expression has a word boundary, and idles that few bytes can start a match.
	bounded, idles bool

	// A state is known by the index of its row in next.
	next   []int32
	wide   map[edge]int32 // transitions on runes past ASCII
	states []state
	known  map[string]int32

	resets int
	seen   []bool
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

func automatonOf(simplified *syntax.Regexp) *automaton {
	prog, _ := syntax.Compile(simplified) // it has no way to fail
	a := &automaton{prog: prog, seen: make([]bool, len(prog.Inst)), bounded: slices.ContainsFunc(prog.Inst, func(inst syntax.Inst) bool {
		return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&boundaries != 0
	})}
	starters := 0
	for _, r := range "etaoins 0125" { // the commonest in logs
		if s, _ := a.advance(state{}, r, boundaries); len(s.threads) > 0 {
			starters++
		}
	}
	a.idles = !a.bounded && starters <= 1
	return a
}

func (a *automaton) clone() *automaton {
	return &automaton{prog: a.prog, bounded: a.bounded, idles: a.idles}
}

const boundaries = syntax.EmptyWordBoundary | syntax.EmptyNoWordBoundary

// end is where the first match to finish does so, or -1. At each of the ascending places that are blind,
// neither \b nor \B holds.
func (a *automaton) end(line []byte, blind ...int) int {
	if a.next == nil {
		a.reset()
	}
	at := int32(0)
	for i := 0; ; {
		stop := len(line)
		if len(blind) > 0 {
			stop = blind[0]
		}
		at, i = a.run(at, line[:stop], i)
		r, size := decode(line[i:])
		if len(blind) > 0 && i >= stop {
			for len(blind) > 0 && blind[0] <= i {
				blind = blind[1:]
			}
			at = a.build(at, r, boundaries)
		} else {
			at = a.step(at, r)
		}
		if at == matched {
			return i
		}
		if size == 0 {
			return -1
		}
		i += size
	}
}

// run follows the ASCII transitions that are built already.
func (a *automaton) run(at int32, line []byte, i int) (int32, int) {
	if !a.idles {
		for next := a.next; i < len(line) && line[i] < utf8.RuneSelf; i++ {
			to := next[at+int32(line[i])]
			if to < 0 {
				break
			}
			at = to
		}
		return at, i
	}
	for next := a.next; i < len(line) && line[i] < utf8.RuneSelf; {
		row := (*[utf8.RuneSelf]int32)(next[at:])
		to := row[line[i]]
		if to < 0 {
			break
		}
		// While the state stays, no look-up waits for the one before.
		if i++; to == at {
			for i < len(line) && line[i] < utf8.RuneSelf && row[line[i]] == at {
				i++
			}
		}
		at = to
	}
	return at, i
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
	a.next, a.states, a.resets = a.next[:0], a.states[:0], a.resets+1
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
	resets := a.resets
	to := a.build(from, r, 0)
	if a.resets != resets {
		return to // from is no more
	}
	if r < utf8.RuneSelf {
		a.next[from+column] = to
	} else {
		a.wide[edge{from, r}] = to
	}
	return to
}

func (a *automaton) build(from int32, r rune, barred syntax.EmptyOp) int32 {
	s := a.states[from/rowSize]
	s, done := a.advance(s, r, syntax.EmptyOpContext(s.last, r)&^barred)
	if done {
		return matched
	}
	if len(a.states) >= maxStates || len(a.wide) >= maxWideEdges {
		a.reset()
	}
	return a.intern(s)
}

// advance moves every thread, and a new one, over r. It reports whether one matched before r.
func (a *automaton) advance(s state, r rune, here syntax.EmptyOp) (state, bool) {
	clear(a.seen)
	to := state{last: ' '}
	if a.bounded && syntax.IsWordChar(r) {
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
