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
	User, Call   string
	Kind         Kind
	// Before selects older records than this Seq: the first of a page leads to the next page.
	Before int64
	// View may refuse a record, or blank what this reader must not see. The rest applies to what it leaves,
	// so that a search cannot spell out hidden text.
	View func(*Record) bool

	wholeIDs bool // Text matches an id or a hash only in full
}

// List returns the newest limit records that f selects, oldest first, and whether it selects older ones too.
// Records that wait in the spool come last, with no Seq. It reads back until it has enough; an Index reads less.
func (r *Reader) List(ctx context.Context, f Filter, limit int) (records []Record, more bool, err error) {
	f.Text = strings.ToLower(f.Text)
	return r.list(f, limit, func(c *collector) error { return r.scan(ctx, c, f.newest(r)) })
}

func (r *Reader) list(f Filter, limit int, search func(*collector) error) (records []Record, more bool, err error) {
	c := &collector{filter: f, sieve: newSieve(f), enough: limit + 1}
	err = r.eachSpooled(func(record Record) {
		if f.Before == 0 && f.selects(&record) {
			c.found = append(c.found, record)
			c.found = c.found[max(0, len(c.found)-c.enough):]
		}
	})
	if slices.Reverse(c.found); err == nil {
		err = search(c)
	}
	if err != nil {
		return nil, false, explain(r.path, err)
	}
	records = c.found[:min(len(c.found), limit)]
	slices.Reverse(records)
	return records, len(c.found) > limit, nil
}

// scan offers every row from newest down.
func (r *Reader) scan(ctx context.Context, c *collector, newest int64) error {
	for row, err := range r.rows(ctx, newestFirst, newest) {
		if err == nil {
			err = c.offer(row)
		}
		if err != nil || c.full() {
			return err
		}
	}
	return nil
}

// collector gathers what a filter selects, newest first.
type collector struct {
	filter Filter
	sieve  *sieve
	enough int
	found  []Record
}

func (c *collector) full() bool { return len(c.found) >= c.enough }

func (c *collector) offer(row row) error {
	if !c.sieve.passes(row.line) {
		return nil
	}
	var record Record
	if err := json.Unmarshal(row.line, &record); err != nil {
		return fmt.Errorf("record %d is damaged (%w); `audit export` shows it as it is", row.seq, err)
	}
	if c.filter.selects(&record) {
		c.found = append(c.found, record)
	}
	return nil
}

func (f *Filter) newest(r *Reader) int64 {
	if f.Before > 0 {
		return min(r.last, f.Before-1)
	}
	return r.last
}

// selects needs f.Text in lower case.
func (f *Filter) selects(r *Record) bool {
	return (f.View == nil || f.View(r)) && f.spans(r.Time) &&
		(len(f.Hosts) == 0 || slices.ContainsFunc(strings.Split(r.Host, ","), func(h string) bool { return slices.Contains(f.Hosts, h) })) &&
		(len(f.Tools) == 0 || slices.Contains(f.Tools, r.Tool)) &&
		(f.Outcome == "" || f.Outcome == r.Status || f.Outcome == r.Decision) &&
		(f.Caller == "" || f.Caller == r.User || strings.HasPrefix(r.Client, f.Caller)) &&
		(f.User == "" || f.User == r.User) && (f.Call == "" || f.Call == r.Call) && (f.Kind == "" || f.Kind == r.Kind) &&
		(f.Text == "" || f.findsText(*r))
}

func (f *Filter) findsText(r Record) bool {
	for _, id := range []*string{&r.Call, &r.OutputHash, &r.Digest} {
		if f.wholeIDs && strings.ToLower(*id) != f.Text {
			*id = ""
		}
	}
	return slices.ContainsFunc(r.texts(), func(s string) bool { return strings.Contains(strings.ToLower(s), f.Text) })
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
