package guard

import (
	"bytes"
	"errors"
	"path"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/redact"
)

// listing reads the output of a program that lists files, in a form where no name can pass for anything else,
// and leaves out those that the operator denies.
type listing struct {
	*Host
	host.Printed
	rules  policy.Paths
	places []place
	query  host.LineQuery
}

// add counts a line, and words it only if it is wanted.
func (l *listing) add(text func() string) {
	if l.Total++; l.Total > l.query.Skip && len(l.Lines) < l.query.Limit {
		l.Lines = append(l.Lines, redact.String(text()))
	}
}

// real is where a printed path is, if the program followed a link that it was given.
func (l *listing) real(name string) string {
	name = path.Clean(name)
	for _, p := range l.places {
		if p.given != p.leadsTo && p.leadsTo != "" && name != p.given && linux.Within(name, p.given) {
			return path.Join(p.leadsTo, name[len(p.given):])
		}
	}
	return name
}

func (l *listing) hidden(name []byte) bool {
	return len(l.rules.Deny) > 0 && name[0] == '/' &&
		(l.rules.NotDenied(l.real(string(name))) != nil || l.rules.NotDenied(path.Clean(string(name))) != nil)
}

func (l *listing) arrow(link, target string) string {
	if target == "" {
		return ""
	}
	return " -> " + l.shownTarget(l.real(link), target)
}

func cutRecord(out []byte) (record, rest []byte) {
	record, rest, _ = bytes.Cut(out, []byte{0})
	return record, rest
}

// du reads records of figures and an absolute path.
func (l *listing) du(out []byte) {
	for len(out) > 0 {
		var record []byte
		record, out = cutRecord(out)
		if at := bytes.IndexByte(record, '/'); at < 0 || !l.hidden(record[at:]) {
			l.add(func() string { return string(record) })
		}
	}
}

// find reads paths. One that follows a record of columns is followed by its target.
//
// Where find chose by name, a path that hides something is left out, or match and no-match would spell that out.
func (l *listing) find(out []byte, byName bool) {
	if byName && l.Mask != nil {
		l.Missed("any path that holds a masked value", errors.New("find cannot match it by name; file_list can"))
	}
	for len(out) > 0 {
		var columns, name, target []byte
		if name, out = cutRecord(out); bytes.HasPrefix(name, []byte{' '}) {
			columns = name
			name, out = cutRecord(out)
			target, out = cutRecord(out)
		}
		if len(name) > 0 && !l.hidden(name) && (!byName || l.Screened(string(name)) == string(name)) {
			l.add(func() string { return string(columns) + string(name) + l.arrow(string(name), string(target)) })
		}
	}
}

// ls reads lines whose names are quoted as in C. A name that is not absolute is in the directory of the last heading.
func (l *listing) ls(out []byte) {
	dir := "/"
	if len(l.places) > 0 {
		dir = l.places[0].given
	}
	for text := range bytes.Lines(out) {
		if len(l.rules.Deny) == 0 && len(l.Lines) == l.query.Limit {
			l.Total++
			continue
		}
		columns, name, rest := cutQuoted(strings.TrimSuffix(string(text), "\n"))
		if bare, isHeading := bytes.CutSuffix(text, []byte(":\n")); isHeading && text[0] == '/' { // BusyBox leaves it unquoted
			columns, name, rest = "", string(bare), ":"
		}
		full := name
		switch {
		case name == "":
			l.add(func() string { return columns })
			continue
		case !path.IsAbs(name):
			full = path.Join(dir, name)
		case rest == ":":
			dir = name
		}
		if !l.hidden([]byte(full)) {
			l.add(func() string {
				if _, target, end := cutQuoted(rest); target != "" {
					rest = l.arrow(full, target) + end
				}
				return columns + name + rest
			})
		}
	}
}

func cutQuoted(text string) (before, name, after string) {
	at := strings.IndexByte(text, '"')
	if at < 0 {
		return text, "", ""
	}
	quoted, err := strconv.QuotedPrefix(text[at:])
	if err != nil {
		return text[:at] + host.Hidden, "", "" // what cannot be read cannot be judged
	}
	return text[:at], unescaped(quoted[1 : len(quoted)-1]), text[at+len(quoted):]
}
