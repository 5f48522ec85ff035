package mask

import (
	"iter"
	"strings"
)

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlnum(c byte) bool  { return isDigit(c) || isLetter(c) }
func isHex(c byte) bool    { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

// byteAt is zero outside s.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

func skip(s string, i int, is func(byte) bool) int {
	for i < len(s) && is(s[i]) {
		i++
	}
	return i
}

func skipBack(s string, i int, is func(byte) bool) int {
	for i > 0 && is(s[i-1]) {
		i--
	}
	return i
}

// after yields the offset that follows each occurrence of a word.
func after(s, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; {
			n := strings.Index(s[at:], word)
			if at += n + len(word); n < 0 || !yield(at) {
				return
			}
		}
	}
}

// lineFrom is the rest of a line, as far as any rule looks.
func lineFrom(s string, i int) string {
	const reach = 512
	line, _, _ := strings.Cut(s[i:min(len(s), i+reach)], "\n")
	return line
}
