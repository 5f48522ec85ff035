package match

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/auscult/auscult/internal/redact"
)

// shapeOf gives an expression that a raw line matches if its redacted form matches re, or nil.
//
// Text that holds neither of the mark's brackets lies wholly inside a mark or wholly outside. So a run of re
// that can match neither bracket, nor any part of the mark, must match the raw line too. Anchors are
// dropped, since a raw line may have more at its ends; so are boundaries inside groups, which some greps get wrong.
func shapeOf(re *syntax.Regexp) *syntax.Regexp {
	parts := []*syntax.Regexp{re}
	switch re.Op {
	case syntax.OpCapture:
		return shapeOf(re.Sub[0])
	case syntax.OpAlternate:
		shape := &syntax.Regexp{Op: syntax.OpAlternate}
		for _, sub := range re.Sub {
			shape.Sub = append(shape.Sub, shapeOf(sub))
		}
		if slices.Contains(shape.Sub, nil) {
			return nil
		}
		return shape
	case syntax.OpConcat:
		parts = re.Sub
	default:
	}
	anything := &syntax.Regexp{Op: syntax.OpStar, Sub: []*syntax.Regexp{{Op: syntax.OpAnyChar}}}
	shape := &syntax.Regexp{Op: syntax.OpConcat}
	for len(parts) > 0 {
		n := slices.IndexFunc(parts, reachesMark)
		if n < 0 {
			n = len(parts)
		}
		run := unanchored(&syntax.Regexp{Op: syntax.OpConcat, Sub: parts[:n]})
		if automatonOf(run).end([]byte(redact.Mark)) < 0 {
			for i, part := range parts[:n] {
				if boundary(part) {
					run.Sub[i] = part
				}
			}
			shape.Sub = append(shape.Sub, anything, run)
		}
		parts = parts[min(n+1, len(parts)):]
	}
	if shape.Sub == nil {
		return nil
	}
	shape.Sub = shape.Sub[1:]
	return shape
}

// reachesMark reports whether the expression could match one of the mark's brackets.
func reachesMark(re *syntax.Regexp) bool {
	brackets := []rune{rune(redact.Mark[0]), rune(redact.Mark[len(redact.Mark)-1])}
	switch re.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return true
	case syntax.OpLiteral:
		return slices.ContainsFunc(brackets, func(r rune) bool { return slices.Contains(re.Rune, r) })
	case syntax.OpCharClass:
		return slices.ContainsFunc(brackets, func(r rune) bool { return inClass(re.Rune, r) })
	default:
		return slices.ContainsFunc(re.Sub, reachesMark)
	}
}

func inClass(ranges []rune, r rune) bool {
	for pair := range slices.Chunk(ranges, 2) {
		if pair[0] <= r && r <= pair[1] {
			return true
		}
	}
	return false
}

func anchor(op syntax.Op) bool { return syntax.OpBeginLine <= op && op <= syntax.OpNoWordBoundary }

func boundary(re *syntax.Regexp) bool { return re.Op == syntax.OpWordBoundary }

func unanchored(re *syntax.Regexp) *syntax.Regexp {
	if anchor(re.Op) {
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	}
	loose := *re
	loose.Sub = nil
	for _, sub := range re.Sub {
		loose.Sub = append(loose.Sub, unanchored(sub))
	}
	return &loose
}

// Pattern is an expression for grep -E, for bytes in the C locale, that matches every line that passes
// the filter, given grep's -i if Fold. It is empty where the sets say as much, or it would be long.
func (f Filter) Pattern() string {
	const longest = 2 << 10
	if f.shape == nil {
		return ""
	}
	if pattern := f.extended(f.shape); len(pattern) <= longest {
		return pattern
	}
	return ""
}

// extended writes a shape.
func (f Filter) extended(re *syntax.Regexp) string {
	var parts []string
	for _, sub := range re.Sub {
		parts = append(parts, f.extended(sub))
	}
	switch joined := strings.Join(parts, ""); re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			var ranges []rune
			for _, form := range cases(r, re.Flags&syntax.FoldCase != 0) {
				ranges = append(ranges, form, form)
			}
			joined += f.bracketed(ranges)
		}
		return joined
	case syntax.OpCharClass:
		return f.bracketed(re.Rune)
	case syntax.OpWordBoundary:
		return `\b`
	case syntax.OpAnyChar:
		return "."
	case syntax.OpAlternate:
		if slices.Contains(parts, "") {
			return repeated(strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), "|"), "?")
		}
		return "(" + strings.Join(parts, "|") + ")"
	case syntax.OpStar:
		return repeated(joined, "*")
	case syntax.OpPlus:
		return repeated(joined, "+")
	case syntax.OpQuest:
		return repeated(joined, "?")
	default:
		return joined
	}
}

func repeated(part, how string) string {
	if part == "" {
		return ""
	}
	return "(" + part + ")" + how
}

// bracketed writes a class. Any rune past ASCII stands for one to four bytes past ASCII.
func (f Filter) bracketed(ranges []rune) string {
	const wide = "[\x80-\xff]{1,4}"
	if inClass(ranges, 0) || inClass(ranges, utf8.RuneError) {
		return ".{1,4}" // a NUL cannot be written
	}
	var ascii []byte
	for r := rune(1); r < utf8.RuneSelf; r++ {
		if r != '\n' && (inClass(ranges, r) || f.Fold && inClass(ranges, unicode.ToUpper(r))) && (!f.Fold || !unicode.IsUpper(r)) {
			ascii = append(ascii, byte(r))
		}
	}
	var forms []string
	switch {
	case len(ascii) == 1 && strings.IndexByte(`\.^$*+?(){|`, ascii[0]) >= 0:
		forms = append(forms, `\`+string(ascii))
	case len(ascii) == 1:
		forms = append(forms, string(ascii))
	case len(ascii) > 1:
		// There are no square brackets here. A caret is plain unless first, and a hyphen if last.
		rank := func(c byte) int { return strings.IndexByte("^-", c) }
		slices.SortStableFunc(ascii, func(a, b byte) int { return rank(a) - rank(b) })
		if string(ascii) == "^-" {
			slices.Reverse(ascii)
		}
		forms = append(forms, "["+string(ascii)+"]")
	}
	for pair := range slices.Chunk(ranges, 2) {
		if pair[1] >= utf8.RuneSelf && (pair[0] != pair[1] || !foldsToASCII(pair[0])) {
			return "(" + strings.Join(append(forms, wide), "|") + ")"
		}
	}
	return strings.Join(forms, "")
}
