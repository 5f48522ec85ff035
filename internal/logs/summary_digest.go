package logs

import (
	"bytes"
	"slices"

	"github.com/auscult/auscult/internal/logs/match"
	"github.com/auscult/auscult/internal/logs/pattern"
	"github.com/auscult/auscult/internal/logs/stamp"
)

// summaryRecord is a line with the lines that continue it. Its Level is None if that line was not seen.
type summaryRecord struct {
	pattern.Record
	traced
}

// clone outlives the digest and the text that the record came from.
func (r *summaryRecord) clone() *summaryRecord {
	c := *r
	c.Line, c.Label, c.Message, c.exception = bytes.Clone(r.Line), bytes.Clone(r.Label), bytes.Clone(r.Message), bytes.Clone(r.exception)
	c.Tokens = slices.Clone(r.Tokens)
	return &c
}

// traced is what a summary needs from a run of lines in one record.
type traced struct {
	// exception is the last one named, which is the root cause in Java and the one raised in Python.
	exception         []byte
	exceptionTime     int64
	matched, excluded bool
}

// then adds the lines that come after.
func (t *traced) then(next traced) {
	t.matched, t.excluded = t.matched || next.matched, t.excluded || next.excluded
	if next.exception != nil {
		t.exception, t.exceptionTime = next.exception, next.exceptionTime
	}
}

// digest turns redacted lines into records, one at a time.
type digest struct {
	matcher *match.Matcher // nil keeps every line
	level   stamp.Level

	record summaryRecord
	made   []byte // the record's text that is in no line
}

// read visits the records of whole lines. A line without a time has that of the line before, which for
// the first is given.
func (d *digest) read(p *stamp.Parser, text []byte, last int64, visit func(*summaryRecord)) {
	// No stack trace is this long: the text is merely indented.
	const longestTrace = 1500
	var open *summaryRecord
	var program []byte // of the open record
	continued := longestTrace
	for line := range bytes.Lines(text) {
		line = bytes.TrimSuffix(line, []byte("\n"))
		h := p.Parse(line)
		if h.Time == 0 {
			h.Time = last
		}
		last = h.Time
		switch {
		case h.Kind == stamp.Preamble, ownRecord(line, &h):
			continue
		case !h.Continues(), h.Foreign(line, program):
			continued = 0
		case continued < longestTrace:
			continued++
			open.then(d.trace(line, &h))
			continue
		case len(bytes.TrimSpace(h.Message.In(line))) == 0:
			continue
		}
		if open != nil {
			visit(open)
		}
		open, program = d.start(p, line, &h), h.Program.In(line)
	}
	if open != nil {
		visit(open)
	}
}

func (d *digest) trace(line []byte, h *stamp.Head) (t traced) {
	if d.matcher != nil {
		t.matched, t.excluded = d.matcher.Matches(line), d.matcher.Excludes(line)
	}
	if h.Kind == stamp.Exception {
		t.exception, t.exceptionTime = h.Message.In(line), h.Time
	}
	return t
}

// start begins a record, in place of the one before.
func (d *digest) start(p *stamp.Parser, line []byte, h *stamp.Head) *summaryRecord {
	r := &d.record
	r.Tokens, r.Path, r.traced, d.made = r.Tokens[:0], false, traced{}, d.made[:0]
	r.Line, r.Time, r.Level = line, h.Time, max(h.Severity(line), stamp.Debug)
	if d.matcher != nil {
		r.traced = d.trace(line, h)
	}
	if escaped := h.Escaped.In(line); len(escaped) > 0 && bytes.Contains(escaped, []byte(`\"`)) {
		d.made = appendUnquoted(d.made, escaped)
		inner := p.ParseMessage(d.made)
		line, h = d.made, &inner
		r.Level = max(h.Severity(line), stamp.Debug)
	}
	r.Label, r.Message = h.Program.In(line), h.Message.In(line)
	if r.Level < d.level {
		return r
	}
	if h.Kind == stamp.Request && d.request(r) {
		r.Tokens, r.Shape = pattern.SplitPath(r.Tokens, r.Message)
	} else {
		if detail := h.Detail.In(line); len(detail) > 0 {
			r.Message = d.join(r.Message, ": ", detail)
		}
		r.Tokens, r.Shape = pattern.Split(r.Tokens, r.Message)
	}
	return r
}

// request labels `GET /cart HTTP/1.1" 502 157 ...` as "502 GET", and leaves the path as its message.
func (d *digest) request(r *summaryRecord) bool {
	request, rest, _ := bytes.Cut(r.Message, []byte(`" `))
	method, target, _ := bytes.Cut(request, []byte(" "))
	status, _, _ := bytes.Cut(rest, []byte(" "))
	if len(target) == 0 || target[0] != '/' || len(status) != 3 {
		r.Message = d.join(status, " ", []byte("(not a request for a path)"))
		return false
	}
	r.Message, _, _ = bytes.Cut(target, []byte(" "))
	r.Label, r.Path = d.join(status, " ", method), true
	return true
}

// appendUnquoted undoes the escapes that hide a line's structure, and leaves the others.
func appendUnquoted(dst, text []byte) []byte {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (text[i+1] == '"' || text[i+1] == '\\') {
			i++
		}
		dst = append(dst, text[i])
	}
	return dst
}

func (d *digest) join(a []byte, separator string, b []byte) []byte {
	from := len(d.made)
	d.made = append(append(append(d.made, a...), separator...), b...)
	return d.made[from:]
}
