package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Filter selects records. A zero field selects all.
type Filter struct {
	Host         string // one of the record's hosts
	Tool         string
	Outcome      string // its status or its decision
	Caller       string // its user, or how its client's name begins
	Since, Until time.Time
	Text         string // in any text that it holds, in either case
}

// List returns the newest limit records that f selects, oldest first, and whether it selects older ones too.
// Records that wait in the spool come last, with no Seq.
//
// There is no index: each would add a page to every commit, and could hide records without breaking the chain.
func (r *Reader) List(ctx context.Context, f Filter, limit int) (records []Record, more bool, err error) {
	f.Text = strings.ToLower(f.Text)
	err = r.eachSpooled(func(record Record) {
		if f.selects(&record) {
			records = append(records, record)
			records = records[max(0, len(records)-limit-1):]
		}
	})
	if err == nil {
		slices.Reverse(records)
		records, err = r.search(ctx, f, records, limit+1)
	}
	if err != nil {
		return nil, false, explain(r.path, err)
	}
	more, records = len(records) > limit, records[:min(len(records), limit)]
	slices.Reverse(records)
	return records, more, nil
}

// search adds to found, newest first, until it has enough.
func (r *Reader) search(ctx context.Context, f Filter, found []Record, enough int) ([]Record, error) {
	sieve := newSieve(f)
	for row, err := range r.rows(ctx, newestFirst) {
		if err != nil || len(found) >= enough {
			return found, err
		}
		if !sieve.passes(row.line) {
			continue
		}
		var record Record
		if err := json.Unmarshal(row.line, &record); err != nil {
			return nil, fmt.Errorf("record %d is damaged (%w); `auscult audit export` shows it as it is", row.seq, err)
		}
		if f.selects(&record) {
			found = append(found, record)
		}
	}
	return found, nil
}

// selects needs f.Text in lower case.
func (f *Filter) selects(r *Record) bool {
	return f.spans(r.Time) &&
		(f.Host == "" || slices.Contains(strings.Split(r.Host, ","), f.Host)) &&
		(f.Tool == "" || f.Tool == r.Tool) &&
		(f.Outcome == "" || f.Outcome == r.Status || f.Outcome == r.Decision) &&
		(f.Caller == "" || f.Caller == r.User || strings.HasPrefix(r.Client, f.Caller)) &&
		(f.Text == "" || slices.ContainsFunc(r.texts(), func(s string) bool { return strings.Contains(strings.ToLower(s), f.Text) }))
}

func (f *Filter) spans(t time.Time) bool {
	return (f.Since.IsZero() || !t.Before(f.Since)) && (f.Until.IsZero() || !t.After(f.Until))
}

func (r *Record) texts() []string {
	texts := slices.Concat(r.Paths, r.Programs)
	for _, field := range r.textFields() {
		texts = append(texts, *field.text)
	}
	for _, arg := range r.Args {
		texts = append(texts, arg.Name, arg.Value)
	}
	return texts
}

// sieve rules lines out without decoding them. It passes all that its filter selects, and some more.
type sieve struct {
	filter  Filter
	needles [][]byte
	text    []byte
}

func newSieve(f Filter) *sieve {
	s := &sieve{filter: f, text: escape(f.Text)}
	for _, needle := range []struct{ before, value, after string }{
		{"", f.Host, ""}, {`tool":"`, f.Tool, `"`}, {`:"`, f.Outcome, `"`}, {`:"`, f.Caller, ""},
	} {
		if needle.value != "" {
			s.needles = append(s.needles, slices.Concat([]byte(needle.before), escape(needle.value), []byte(needle.after)))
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
	for _, needle := range s.needles {
		if !bytes.Contains(line, needle) {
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
	return len(s.text) == 0 || bytes.Contains(bytes.ToLower(line), s.text)
}
