package git

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/redact"
)

// PatchContext is how many unchanged lines ParsePatch needs around a change to see a key's markers, and
// shownContext how many of them it keeps.
const (
	PatchContext = 200
	shownContext = 3
)

// PatchLine is a hunk's header, or a line with its sign.
type PatchLine struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// ParsePatch gives the redacted hunks of the files whose old and new names may both be shown.
func ParsePatch(out []byte, mayShow func(name string) bool) []PatchLine {
	var patch []PatchLine
	var from, to string
	lines := strings.Split(string(out), "\n")
	for i := 0; i < len(lines); i++ {
		switch line := lines[i]; {
		case strings.HasPrefix(line, "diff "):
			from, to = "", ""
		case strings.HasPrefix(line, "--- "):
			from = headerName(line[4:], "a/")
		case strings.HasPrefix(line, "+++ "):
			to = headerName(line[4:], "b/")
		case strings.HasPrefix(line, "@@ "):
			h, used := readHunk(line, lines[i+1:])
			i += used
			names := slices.DeleteFunc([]string{to, from}, func(name string) bool { return name == "" })
			if len(names) == 0 || !mayShow(names[0]) || !mayShow(names[len(names)-1]) {
				continue
			}
			h.redact()
			for _, text := range h.narrowed() {
				patch = append(patch, PatchLine{names[0], text})
			}
		}
	}
	return patch
}

// headerName is empty for /dev/null.
func headerName(text, prefix string) string {
	if text = strings.TrimSuffix(text, "\t"); strings.HasPrefix(text, `"`) {
		text, _ = strconv.Unquote(text)
	}
	if name, ok := strings.CutPrefix(text, prefix); ok {
		return name
	}
	return ""
}

type hunk []hunkLine

// hunkLine has the numbers that the next line of each side has, if it is not on that side itself.
type hunkLine struct {
	sign     byte
	text     string
	old, new int
}

// readHunk goes by the header's counts, since a line of the file can look like any header.
func readHunk(header string, lines []string) (h hunk, used int) {
	f := strings.Fields(header)
	if len(f) < 3 {
		return nil, 0
	}
	oldAt, oldEnd := span(f[1][1:])
	newAt, newEnd := span(f[2][1:])
	for ; used < len(lines) && (oldAt < oldEnd || newAt < newEnd); used++ {
		line := lines[used]
		if line == "" { // diff.suppressBlankEmpty
			line = " "
		}
		if line[0] == '\\' {
			continue
		}
		h = append(h, hunkLine{line[0], line[1:], oldAt, newAt})
		if line[0] != '+' {
			oldAt++
		}
		if line[0] != '-' {
			newAt++
		}
	}
	return h, used
}

func span(text string) (from, to int) {
	start, count, counted := strings.Cut(text, ",")
	switch from = number(start); {
	case !counted:
		return from, from + 1
	case count == "0":
		return from + 1, from + 1
	}
	return from, from + number(count)
}

// redact works on the old text and the new apart, as each stood in its file: signs, and lines of the other side,
// would hide a secret's shape.
func (h hunk) redact() {
	plain := slices.Clone(h)
	for _, other := range []byte{'+', '-'} {
		var side []byte
		var rows []int
		for i, l := range plain {
			if l.sign != other {
				side, rows = append(append(side, l.text...), '\n'), append(rows, i)
			}
		}
		redacted := strings.Split(string(redact.Window(side, 0, len(side))), "\n")
		for n, i := range rows {
			switch text := redacted[n]; {
			case text == plain[i].text || text == h[i].text:
			case h[i].text == plain[i].text:
				h[i].text = text
			default: // each side hides another part
				h[i].text = redact.Mark
			}
		}
	}
}

// narrowed cuts the hunk into those that the usual context gives.
func (h hunk) narrowed() (lines []string) {
	near := func(i int) bool {
		return slices.ContainsFunc(h[max(i-shownContext, 0):min(i+shownContext+1, len(h))], func(l hunkLine) bool { return l.sign != ' ' })
	}
	for i := 0; i < len(h); i++ {
		if !near(i) {
			continue
		}
		first, header := h[i], len(lines)
		lines = append(lines, "")
		var olds, news int
		for ; i < len(h) && near(i); i++ {
			lines = append(lines, string(h[i].sign)+strings.TrimSuffix(h[i].text, "\r"))
			if h[i].sign != '+' {
				olds++
			}
			if h[i].sign != '-' {
				news++
			}
		}
		lines[header] = fmt.Sprintf("@@ -%s +%s @@", spanText(first.old, olds), spanText(first.new, news))
	}
	return lines
}

func spanText(from, count int) string {
	switch count {
	case 0:
		return strconv.Itoa(from-1) + ",0"
	case 1:
		return strconv.Itoa(from)
	}
	return fmt.Sprintf("%d,%d", from, count)
}
