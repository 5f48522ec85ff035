package change

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/auscult/auscult/internal/mask"
	"github.com/auscult/auscult/internal/redact"
)

// Rewrite is a file's next content. Whether one is refused, and its Diff, depend only on the file as a caller is
// shown it, so that proposing guesses tells nothing of a redacted value.
type Rewrite struct {
	Content string
	Diff    []string
	// Exposes is set if a redacted value would no longer be recognised. That can depend on the value itself,
	// so it may be acted on only after an approval.
	Exposes bool
}

// ErrExposes refuses an edit to the name or the surroundings by which a secret is known.
var ErrExposes = errors.New("the edit would uncover a redacted value; leave the name and the text around it as they are")

// View is a file as callers see it. It has the same lines.
func View(text string) string {
	return redact.String(string(redact.Window([]byte(text), 0, len(text))))
}

// Diff compares the views of two contents.
func Diff(before, after string) []string { return diffViews(View(before), View(after)) }

func diffViews(before, after string) []string {
	const heading = 3 // lines that only repeat the names
	lines := strings.Split(strings.TrimSuffix(string(diff.Diff("", []byte(before), "", []byte(after))), "\n"), "\n")
	return lines[min(heading, len(lines)):]
}

// Rewrite applies a Write or an Edit to a file's content.
func (r Request) Rewrite(content string, m *mask.Masker) (Rewrite, error) {
	if strings.Contains(content, "\x00") {
		return Rewrite{}, errors.New("it is not a text file, or is in UTF-16")
	}
	view := View(content)
	if r.Kind == Edit {
		return r.edit(content, view, m)
	}
	if n := strings.Count(view, redact.Mark); n > 0 {
		return Rewrite{}, fmt.Errorf("writing it whole would drop what is redacted in it (%d values); propose_file_edit leaves those in place", n)
	}
	if content == r.Text {
		return Rewrite{}, errors.New("it has that content already")
	}
	return Rewrite{Content: r.Text, Diff: diffViews(view, View(r.Text))}, nil
}

// splice replaces the bytes from one offset to another.
type splice struct {
	from, to int
	text     string
}

func (s splice) on(text string) string { return text[:s.from] + s.text + text[s.to:] }

func (r Request) edit(content, view string, m *mask.Masker) (Rewrite, error) {
	old, next := r.Old, r.Text
	// Lines are shown without their carriage returns, so a caller cannot know of them.
	if n := strings.Count(view, "\n"); n > 0 && n == strings.Count(view, "\r\n") && !strings.Contains(old+next, "\r") {
		old, next = strings.ReplaceAll(old, "\n", "\r\n"), strings.ReplaceAll(next, "\n", "\r\n")
	}
	at, err := locate(view, old, m)
	if err != nil {
		return Rewrite{}, err
	}
	shown := splice{at, at + len(old), next}
	stored, err := shown.beneath(view, content)
	if err != nil {
		return Rewrite{}, err
	}
	if m != nil && m.String(shown.on(view)) != strings.Replace(m.String(view), m.String(old), m.String(next), 1) {
		return Rewrite{}, errors.New("the edit would uncover or extend a masked value; leave the characters beside it as they are")
	}
	// A made-up value of the mark's length stands in for each secret.
	if shown.exposes(strings.ReplaceAll(view, redact.Mark, "Zq7xK2mP9w")) {
		return Rewrite{}, ErrExposes
	}
	return Rewrite{Content: stored.on(content), Diff: diffViews(view, View(shown.on(view))), Exposes: stored.exposes(content)}, nil
}

// locate finds the one place of a text in a view. What is masked is matched as its stand-in.
func locate(view, old string, m *mask.Masker) (int, error) {
	masked, wanted := m.String(view), m.String(old)
	at := strings.Index(masked, wanted)
	switch {
	case at < 0:
		return 0, errors.New("old_text is not in it; copy the text exactly, with its indentation and without line numbers")
	case at != strings.LastIndex(masked, wanted):
		return 0, errors.New("old_text is in it more than once; add some of the text around it")
	case masked == view:
		return at, nil
	}
	start, _ := lineAt(view, strings.Count(masked[:at], "\n"))
	before := masked[strings.LastIndexByte(masked[:at], '\n')+1 : at]
	if at = start + len(m.Reveal(before)); at > len(view) || !strings.HasPrefix(view[at:], old) {
		return 0, errors.New("old_text starts inside or after a masked value; choose other text")
	}
	return at, nil
}

// lineAt gives the offset and the text of a line, counted from zero.
func lineAt(text string, number int) (start int, line string) {
	for range number {
		start += strings.IndexByte(text[start:], '\n') + 1
	}
	line, _, _ = strings.Cut(text[start:], "\n")
	return start, line
}

// beneath moves a splice of a view to the content that it shows. On a line with secrets, only what comes
// before the first and after the last has a place that is certain.
func (s splice) beneath(view, content string) (splice, error) {
	errBeside := errors.New("old_text holds part of a redacted value, or lies between two on a line; choose text before or after them")
	around := view[max(s.from-len(redact.Mark)+1, 0):min(s.to+len(redact.Mark)-1, len(view))]
	if strings.Contains(around, redact.Mark) {
		return s, errBeside
	}
	number := strings.Count(view[:s.from], "\n")
	viewStart, shown := lineAt(view, number)
	start, stored := lineAt(content, number)
	column := s.from - viewStart
	if strings.Contains(shown[:column], redact.Mark) {
		if strings.Contains(shown[column:], redact.Mark) {
			return s, errBeside
		}
		column += len(stored) - len(shown)
	}
	if column < 0 || start+column > len(content) || !strings.HasPrefix(content[start+column:], view[s.from:s.to]) {
		return s, errBeside
	}
	return splice{start + column, start + column + s.to - s.from, s.text}, nil
}

// secret is the stretch of one line from its first redacted value to its last.
type secret struct{ from, to, marks int }

func secrets(content string) (found []secret) {
	start, shown := 0, slices.Collect(strings.Lines(View(content)))
	for i, line := range slices.Collect(strings.Lines(content)) {
		if view := shown[min(i, len(shown)-1)]; view != line {
			after := len(view) - strings.LastIndex(view, redact.Mark) - len(redact.Mark)
			found = append(found, secret{start + strings.Index(view, redact.Mark), start + len(line) - after, strings.Count(view, redact.Mark)})
		}
		start += len(line)
	}
	return found
}

// exposes reports whether anything that is redacted in the content would show once it is spliced.
func (s splice) exposes(content string) bool {
	after := secrets(s.on(content))
	for _, was := range secrets(content) {
		if was.to > s.from && was.from < s.to {
			continue // only a made-up value can be hidden along with text that a caller sees
		}
		if was.from >= s.to {
			shift := len(s.text) - (s.to - s.from)
			was.from, was.to = was.from+shift, was.to+shift
		}
		for len(after) > 0 && after[0].to < was.to {
			after = after[1:]
		}
		if len(after) == 0 || after[0].from > was.from || after[0].marks < was.marks {
			return true
		}
	}
	return false
}
