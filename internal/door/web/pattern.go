package web

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/logs/pattern"
)

// logPattern is a row of log_summary.
type logPattern struct {
	Pattern, Example string
	First, Last      time.Time
}

// lines is the search for a pattern's lines, in the source and under the filters of its summary.
func (p logPattern) lines(summary offer) *offer {
	search := summary.with("regex", p.regex(summary.Args["path"] == "" && summary.Args["container"] == ""))
	search.Tool = "log_search"
	delete(search.Args, "limit")
	if !p.First.IsZero() {
		search.Args["since"], search.Args["until"] = p.First.Format(time.RFC3339), p.Last.Add(time.Second).Format(time.RFC3339)
	}
	return &search
}

// regex matches the pattern's fixed words in the order that its example has them, which in an access log or in JSON
// is not the pattern's own. The journal is searched by its messages, which lack the program's name.
func (p logPattern) regex(journal bool) string {
	const mostBytes = 800
	text := p.Pattern
	if program, message, labelled := strings.Cut(text, ": "); journal && labelled && !strings.Contains(program, " ") {
		text = message
	}
	var spans [][2]int
	rest, at := []byte(p.Example), 0
	// A backslash begins one of our own escapes, which the log does not have.
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(text, pattern.Wildcard, " "), func(r rune) bool { return r == ' ' || r == '\t' }) {
		start := strings.Index(string(rest[at:]), word)
		if start >= 0 {
			start += at
		} else if start = strings.Index(string(rest), word); start < 0 {
			continue
		}
		if at = start + len(word); !strings.Contains(word, `\`) {
			spans = append(spans, [2]int{start, at})
		}
		clear(rest[start:at])
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return cmp.Compare(a[0], b[0]) })
	var regex strings.Builder
	for i, span := range spans {
		piece := regexp.QuoteMeta(p.Example[span[0]:span[1]])
		if i > 0 && p.Example[spans[i-1][1]:span[0]] == " " {
			piece = " " + piece
		} else if i > 0 {
			piece = ".*" + piece
		}
		if regex.Len()+len(piece) > mostBytes {
			break
		}
		regex.WriteString(piece)
	}
	return regex.String()
}
