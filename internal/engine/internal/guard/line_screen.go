package guard

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/command"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/redact"
)

// screened gives the wanted part of a program's output as it may be seen. Unfinished output loses its last, cut record.
func (h *Host) screened(line command.Line, places []place, out []byte, unfinished bool, q host.LineQuery) host.Printed {
	end := byte('\n')
	if line.Entry.Handler == command.Du || line.Entry.Handler == command.Find {
		end = 0
	}
	if unfinished {
		out = out[:bytes.LastIndexByte(out, end)+1]
	}
	l := listing{Host: h, rules: h.rules(), places: places, query: q}
	switch line.Entry.Handler {
	case command.Ls:
		l.ls(out)
	case command.Du:
		l.du(out)
	case command.Find:
		l.find(out, line.Has("-name -iname -path -ipath -regex"))
	case command.UnitStatus:
		return h.screenedText(line.Entry, h.withoutDeniedDropIns(out), q)
	default:
		return h.screenedText(line.Entry, out, q)
	}
	return l.Printed
}

// screenedText redacts just the lines that are wanted, with all the rest as their context.
func (h *Host) screenedText(e command.Entry, out []byte, q host.LineQuery) host.Printed {
	if len(out) > 0 && out[len(out)-1] != '\n' {
		out = append(out, '\n')
	}
	if e.Cuts > 0 {
		out = withoutCutWords(out, e.Cuts)
	}
	p := host.Printed{Total: bytes.Count(out, []byte{'\n'})}
	first := min(q.Skip, p.Total)
	count := min(q.Limit, p.Total-first)
	if e.Shows == command.Log {
		first = p.Total - first - count
	}
	after := func(at, lines int) int {
		for range lines {
			at += bytes.IndexByte(out[at:], '\n') + 1
		}
		return at
	}
	from := after(0, first)
	for text := range strings.Lines(string(redact.Window(out, from, after(from, count)))) {
		text = strings.TrimSuffix(text, "\n")
		if slices.ContainsFunc(e.Withhold, func(start string) bool { return strings.HasPrefix(text, start) }) {
			if name, value, _ := strings.Cut(text, "="); value != "" {
				text = name + "=" + redact.Mark
			}
		}
		if before, rest, secret := strings.Cut(text, redact.Mark); secret && rest != "" && e.Shows == command.CommandLines {
			text = before + redact.Mark + " …"
		}
		p.Lines = append(p.Lines, h.withoutDenied(text))
	}
	return p
}

// withoutCutWords drops the last word of each line that may have been cut, since half a secret is not recognised.
func withoutCutWords(out []byte, from int) (kept []byte) {
	for text := range bytes.Lines(out) {
		if len(text) > from {
			text = append(slices.Clip(text[:bytes.LastIndexByte(text, ' ')+1]), "…\n"...)
		}
		kept = append(kept, text...)
	}
	return kept
}

// withoutDeniedDropIns judges the names that systemctl status prints below their directory, as in "`-a.conf, b.conf".
func (h *Host) withoutDeniedDropIns(out []byte) (kept []byte) {
	rules, dir := h.rules(), ""
	for text := range strings.Lines(string(out)) {
		switch bare := strings.TrimSpace(text); {
		case strings.HasPrefix(bare, "Drop-In: /"), dir != "" && strings.HasPrefix(bare, "/"):
			dir = strings.TrimPrefix(bare, "Drop-In: ")
		case dir != "" && strings.HasPrefix(bare, "`-"):
			indent, list, _ := strings.Cut(strings.TrimSuffix(text, "\n"), "`-")
			names := strings.Split(list, ", ")
			for i, name := range names {
				if rules.NotDenied(path.Join(dir, name)) != nil {
					names[i] = host.Hidden
				}
			}
			text = indent + "`-" + strings.Join(names, ", ") + "\n"
		default:
			dir = ""
		}
		kept = append(kept, text...)
	}
	return kept
}

// withoutDenied ends a line where a denied path starts. Where such a path ends is not known, since names hold blanks.
func (h *Host) withoutDenied(text string) string {
	const delimiters, mostWords, longest = " \t\"'`,:;()[]{}=<>|&", 16, 8 << 10
	rules := h.rules()
	if len(rules.Deny) == 0 {
		return text
	}
	text = text[:min(len(text), longest)] // far more than an answer shows
	for start := range len(text) {
		if text[start] != '/' || start > 0 && !strings.ContainsAny(text[start-1:start], delimiters+"-@") {
			continue
		}
		for end, words := start+1, 0; end <= len(text) && words < mostWords; end++ {
			if end < len(text) && !strings.Contains(delimiters, text[end:end+1]) {
				continue
			}
			if words++; rules.NotDenied(path.Clean(unescaped(text[start:end]))) != nil {
				return text[:start] + host.Hidden
			}
		}
	}
	return text
}

// unescaped undoes the \303 and \xc3 with which programs print bytes in the C locale.
func unescaped(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain []byte
	for text != "" {
		if c, _, rest, err := strconv.UnquoteChar(text, '"'); text[0] == '\\' && err == nil && c < 0x100 {
			plain, text = append(plain, byte(c)), rest
		} else {
			plain, text = append(plain, text[0]), text[1:]
		}
	}
	return string(plain)
}
