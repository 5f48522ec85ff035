package pattern

import (
	"bytes"
	"unicode"
)

// What one word says for its position being a value. Two names are proof, as are four plain words, but
// it takes six verbs: "session opened" and "session closed" are two events.
const (
	verb, plain, likely, name, slot = 2, 3, 4, 6, 9
	proof                           = 12
)

// weight judges the token at a position.
func (m *Miner) weight(g *group, i int) int32 {
	switch {
	case g.path:
		return verb
	case g.tokens[i].isSlot():
		return slot
	}
	word := bytes.TrimRight(g.text(i), ".,:;!?")
	switch {
	case bytes.ContainsAny(word, "._[<") && !bytes.ContainsRune(word, '(') || len(word) >= 6 && len(bytes.Trim(word, "abcdef")) == 0:
		return name
	case isVerb(word):
		return verb
	case m.values[hash(word)] || bytes.IndexByte(word, '-') > 0 || len(word) > 2 && word[0] == '(' && word[len(word)-1] == ')':
		return name
	case !bytes.ContainsFunc(word, unicode.IsLower) && bytes.ContainsFunc(word, unicode.IsUpper):
		return likely
	case i == 0:
		return verb
	}
	switch string(bytes.ToLower(g.text(i - 1))) {
	case "to":
		if i > 1 && leadsToVerb(g.text(i-2)) {
			return verb
		}
		return name
	case "cannot", "not", "can't", "is", "was":
		return verb
	case "user", "for", "from", "by", "on", "in", "as", "host", "named":
		return name
	}
	switch string(word) {
	case "true", "false", "yes", "no":
		return name
	}
	// The more words two shapes share, the less likely that they are two sentences.
	if g.words(1<<i) >= 4 {
		return likely
	}
	return plain
}

func isVerb(word []byte) bool {
	if len(word) > 4 && bytes.HasSuffix(word, []byte("ed")) || len(word) > 5 && bytes.HasSuffix(word, []byte("ing")) {
		return true
	}
	switch string(word) {
	case "up", "down", "on", "off", "in", "out", "to", "from", "for", "start", "stop", "done", "complete", "lost", "sent", "reset", "hit", "miss", "ok":
		return true
	}
	return false
}

func leadsToVerb(word []byte) bool {
	switch string(bytes.ToLower(word)) {
	case "failed", "unable", "trying", "attempting", "about", "going", "refusing":
		return true
	}
	return false
}
