package linux

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// compareVersions orders two of "[epoch:]version[-release]", each part by a package manager's own rule.
func compareVersions(a, b string, comparePart func(a, b string) int) int {
	parts := func(s string) []string {
		epoch, version, hasEpoch := strings.Cut(s, ":")
		if !hasEpoch {
			epoch, version = "0", s
		}
		if dash := strings.LastIndexByte(version, '-'); dash >= 0 {
			return []string{epoch, version[:dash], version[dash+1:]}
		}
		return []string{epoch, version, ""}
	}
	return slices.CompareFunc(parts(a), parts(b), comparePart)
}

// compareDigits orders numbers of any length. No digits are zero.
func compareDigits(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// compareDpkgPart takes text and numbers by turns. In text, "~" comes before the end, and letters before other signs.
func compareDpkgPart(a, b string) int {
	next := func(s string) (weights []int, digits, rest string) {
		const end, sign = 0, 256
		for ; s != "" && (s[0] < '0' || s[0] > '9'); s = s[1:] {
			switch lower := s[0] | 0x20; {
			case s[0] == '~':
				weights = append(weights, end-1)
			case 'a' <= lower && lower <= 'z':
				weights = append(weights, int(s[0]))
			default:
				weights = append(weights, sign+int(s[0]))
			}
		}
		rest = strings.TrimLeft(s, "0123456789")
		return append(weights, end), s[:len(s)-len(rest)], rest
	}
	for a != "" || b != "" {
		textA, digitsA, restA := next(a)
		textB, digitsB, restB := next(b)
		if order := cmp.Or(slices.Compare(textA, textB), compareDigits(digitsA, digitsB)); order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return 0
}

var rpmSegment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[~^]|\d+|[a-zA-Z]+`) })

// compareRPMPart takes segment by segment, and ignores the signs between them.
func compareRPMPart(a, b string) int {
	const tilde, end, caret, letters, digits = 0, 1, 2, 3, 4
	kind := func(segment string) int {
		switch {
		case segment == "~":
			return tilde
		case segment == "":
			return end
		case segment == "^":
			return caret
		case segment[0] > '9':
			return letters
		}
		return digits
	}
	segments := func(s string) []string { return append(rpmSegment().FindAllString(s, -1), "") }
	return slices.CompareFunc(segments(a), segments(b), func(a, b string) int {
		if kind(a) == digits && kind(b) == digits {
			return compareDigits(a, b)
		}
		return cmp.Or(cmp.Compare(kind(a), kind(b)), strings.Compare(a, b))
	})
}
