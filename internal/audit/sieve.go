package audit

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"time"
	"unicode"
)

// sieve rules lines out without decoding them. It passes all that its filter selects, and some more.
type sieve struct {
	filter  Filter
	needles [][][]byte // a line must hold one of each group
	text    []byte
	unicode bool // text needs more than ASCII's case rules
	scratch []byte
}

func newSieve(f Filter) *sieve {
	s := &sieve{filter: f, unicode: strings.ContainsFunc(f.Text, func(r rune) bool { return r > unicode.MaxASCII })}
	s.text = bytes.Clone(s.fold(escape(f.Text)))
	for _, choices := range [][]string{f.Hosts, f.Tools, {f.Outcome}, {f.Caller}, {f.User}, {f.Call}} {
		var needles [][]byte
		for _, choice := range choices {
			needles = append(needles, escape(choice))
		}
		if needles != nil {
			s.needles = append(s.needles, needles)
		}
	}
	return s
}

// escape spells s as a line does.
func escape(s string) []byte {
	quoted, _ := marshal(s) // a string always encodes
	return quoted[1 : len(quoted)-1]
}

func (s *sieve) passes(line []byte) bool {
	// The two hashes are a third of a line, and hold no text. A line too short for them is for the decoder to refuse.
	const opening = len(`{"v":1,"seq":1,"prev":"` + genesis)
	if len(line) < opening+sealLen {
		return true
	}
	line = line[opening : len(line)-sealLen]
	for _, group := range s.needles {
		if !slices.ContainsFunc(group, func(needle []byte) bool { return bytes.Contains(line, needle) }) {
			return false
		}
	}
	if !s.filter.Since.IsZero() || !s.filter.Until.IsZero() {
		_, stamp, _ := bytes.Cut(line, []byte(`time":"`))
		stamp, _, _ = bytes.Cut(stamp, []byte(`"`))
		if t := new(time.Time); t.UnmarshalText(stamp) == nil && !s.filter.spans(*t) {
			return false
		}
	}
	return len(s.text) == 0 || bytes.Contains(s.fold(line), s.text)
}

// fold makes text that differs only in case equal. Setting the case bit of every byte confuses
// some punctuation too, but is many times quicker than bytes.ToLower.
func (s *sieve) fold(text []byte) []byte {
	if s.unicode {
		return bytes.ToLower(text)
	}
	s.scratch = append(append(s.scratch[:0], text...), "padding"...)
	for word := s.scratch; len(word) >= 8; word = word[8:] {
		binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)|0x2020202020202020)
	}
	return s.scratch[:len(text)]
}
