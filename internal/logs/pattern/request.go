package pattern

import "bytes"

// SplitPath is Split for the path of a URL, whose words are its parts. The query is left out.
func SplitPath(tokens []Token, path []byte) ([]Token, uint64) {
	const mostParts = 8
	b := path[:min(len(path), maxMessage)]
	if query := bytes.IndexByte(b, '?'); query >= 0 {
		b = b[:query]
	}
	var shape uint64
	for i, n := 0, 0; i < len(b) && n < mostParts; i++ {
		from, digits := i, 0
		for ; i < len(b) && b[i] != '/'; i++ {
			if b[i]-'0' <= 9 {
				digits++
			}
		}
		if i == from {
			continue
		}
		t := Token{bare, uint16(from), uint16(from), uint16(i)}
		if version := digits == 1 && i-from == 2 && b[from] == 'v'; digits == 0 || version {
			t.id = hash(b[from:i]) &^ 1
		}
		shape += place(t.id, n)
		tokens = append(tokens, t)
		n++
	}
	return tokens, shape
}
