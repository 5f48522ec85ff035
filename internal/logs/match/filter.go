package match

import (
	"cmp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/auscult/auscult/internal/redact"
)

// Filter passes a line that holds a word of each set. It may also ask for the shape of an expression.
type Filter struct {
	// Sets hold words of bytes: never empty, and without a NUL or a line break.
	Sets [][]string
	// Fold says that the words are in lower case and that ASCII letters match in either.
	Fold bool

	shape *syntax.Regexp
}

// PassesAll reports whether the filter asks for nothing.
func (f Filter) PassesAll() bool { return len(f.Sets) == 0 && f.shape == nil }

const (
	maxSets  = 3
	maxWords = 32 // in a set; each costs a pass over the text
	maxWord  = 64 // bytes
	maxClass = 4  // a larger character class ends a word
	maxForms = 8  // spellings of one word
)

func filterOf(trees []*syntax.Regexp) Filter {
	f := Filter{Fold: slices.ContainsFunc(trees, folds)}
	for _, tree := range trees {
		known := f.analyse(tree)
		if f.Sets = append(f.Sets, known.required()...); known.exact == nil || slices.ContainsFunc(tree.Sub, boundary) {
			f.shape = shapeOf(tree)
		}
	}
	slices.SortStableFunc(f.Sets, rarerFirst)
	f.Sets = f.Sets[:min(len(f.Sets), maxSets)]
	return f
}

func folds(re *syntax.Regexp) bool {
	return re.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(re.Sub, folds)
}

// rarerFirst guesses that a set is as rare as its shortest word is long.
func rarerFirst(a, b []string) int {
	shortest := func(set []string) int {
		return len(slices.MinFunc(set, func(x, y string) int { return len(x) - len(y) }))
	}
	return cmp.Or(shortest(b)-shortest(a), len(a)-len(b))
}

// literals is what is known of the text that an expression matches: all of it, or else sets that it draws on.
type literals struct {
	exact []string
	sets  [][]string
}

func (l literals) required() [][]string {
	var set []string
	for _, word := range l.exact {
		if word = outsideMark(word); word == "" {
			return l.sets
		}
		set = append(set, word[:min(len(word), maxWord)])
	}
	if set == nil {
		return l.sets
	}
	// A word that holds another adds nothing.
	set = unique(set)
	return append(l.sets, slices.DeleteFunc(slices.Clone(set), func(word string) bool {
		return slices.ContainsFunc(set, func(other string) bool { return other != word && strings.Contains(word, other) })
	}))
}

func unique(words []string) []string {
	slices.Sort(words)
	return slices.Compact(words)
}

func (f Filter) analyse(re *syntax.Regexp) literals {
	var parts []literals
	if re.Op == syntax.OpEmptyMatch || anchor(re.Op) {
		return literals{exact: []string{""}}
	}
	switch re.Op {
	case syntax.OpCapture:
		return f.analyse(re.Sub[0])
	case syntax.OpPlus:
		return literals{sets: f.analyse(re.Sub[0]).required()}
	case syntax.OpCharClass:
		return f.spell(members(re.Rune))
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			parts = append(parts, f.spell(cases(r, re.Flags&syntax.FoldCase != 0)))
		}
		return sequence(parts)
	case syntax.OpConcat, syntax.OpAlternate:
		for _, sub := range re.Sub {
			parts = append(parts, f.analyse(sub))
		}
		if re.Op == syntax.OpConcat {
			return sequence(parts)
		}
		return choice(parts)
	default:
		return literals{}
	}
}

func cases(r rune, fold bool) []rune {
	runes := []rune{r}
	for other := unicode.SimpleFold(r); fold && other != r; other = unicode.SimpleFold(other) {
		runes = append(runes, other)
	}
	return runes
}

// members lists a small class, and nothing of a large one.
func members(ranges []rune) []rune {
	var runes []rune
	for pair := range slices.Chunk(ranges, 2) {
		for r := pair[0]; r <= pair[1]; r++ {
			if runes = append(runes, r); len(runes) > 3*maxClass {
				return nil
			}
		}
	}
	return runes
}

// spell gives the bytes that any of the runes may be in a file.
func (f Filter) spell(runes []rune) literals {
	var forms []string
	for _, r := range runes {
		switch {
		case r < ' ' && r != '\t', r == utf8.RuneError:
			return literals{}
		case foldsToASCII(r):
		case r < utf8.RuneSelf && f.Fold:
			forms = append(forms, string(unicode.ToLower(r)))
		case r >= utf8.RuneSelf && r <= unicode.MaxLatin1:
			forms = append(forms, string(r), string([]byte{byte(r)}))
		default:
			forms = append(forms, string(r))
		}
	}
	if forms = unique(forms); len(forms) > maxClass {
		return literals{}
	}
	return literals{exact: forms}
}

func sequence(parts []literals) literals {
	run, whole := literals{exact: []string{""}}, true
	for _, part := range parts {
		grows := len(run.exact) > 1 && len(part.exact) > 1
		if part.exact == nil || grows && len(run.exact)*len(part.exact) > maxForms {
			run, whole = literals{exact: []string{""}, sets: append(run.required(), part.sets...)}, false
		}
		if part.exact == nil {
			continue
		}
		var longer []string
		for _, start := range run.exact {
			for _, end := range part.exact {
				longer = append(longer, start+end)
			}
		}
		run.exact = longer
	}
	if whole {
		return run
	}
	return literals{sets: run.required()}
}

func choice(parts []literals) literals {
	var words []string
	if !slices.ContainsFunc(parts, func(l literals) bool { return l.exact == nil }) {
		for _, part := range parts {
			words = append(words, part.exact...)
		}
		if len(words) > maxWords {
			return literals{}
		}
		return literals{exact: words}
	}
	for _, part := range parts {
		sets := part.required()
		if sets == nil {
			return literals{}
		}
		if words = append(words, slices.MinFunc(sets, rarerFirst)...); len(words) > maxWords {
			return literals{}
		}
	}
	return literals{sets: literals{exact: words}.required()}
}

// outsideMark is the longest part of a word that cannot have come from a redaction's mark, and so must
// be in the raw line too.
func outsideMark(word string) string {
	const mark = redact.Mark
	rest := []byte(word)
	for at := 1 - len(mark); at < len(word); at++ {
		from, to := max(at, 0), min(at+len(mark), len(word))
		if strings.EqualFold(word[from:to], mark[from-at:to-at]) {
			clear(rest[from:to])
		}
	}
	return slices.MaxFunc(strings.Split(string(rest), "\x00"), func(a, b string) int { return len(a) - len(b) })
}
