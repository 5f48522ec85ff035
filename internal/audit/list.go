package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Filter selects records. A zero field selects all.
type Filter struct {
	Hosts, Tools []string // any of these
	Outcome      string   // its status or its decision
	Caller       string   // its user, or how its client's name begins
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
		(len(f.Hosts) == 0 || slices.ContainsFunc(strings.Split(r.Host, ","), func(h string) bool { return slices.Contains(f.Hosts, h) })) &&
		(len(f.Tools) == 0 || slices.Contains(f.Tools, r.Tool)) &&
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
