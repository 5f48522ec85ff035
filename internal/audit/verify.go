package audit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	sqlite3 "modernc.org/sqlite/lib"
)

// BrokenError names the first record at which the chain does not hold.
type BrokenError struct {
	Seq int64
	Why string
}

func (e *BrokenError) Error() string { return fmt.Sprintf("record %d %s", e.Seq, e.Why) }

// Chain is the part of a log that holds.
type Chain struct {
	Head
	// Start is the record before the first that is kept.
	Start Head
	// Cut is the newest record of retention, or nil. In a whole chain it removed all up to Start.
	Cut *Record
}

// Verify follows the chain from its first record and returns how far it holds; if that is not to its end,
// the error wraps a *BrokenError. A non-empty anchor is the hash of an earlier head, which must be in the chain.
func (r *Reader) Verify(ctx context.Context, anchor string) (Chain, error) {
	chain, err := r.follow(ctx, anchor)
	return chain, explain(r.path, err)
}

func (r *Reader) follow(ctx context.Context, anchor string) (Chain, error) {
	c := Chain{Head: Head{Hash: genesis}, Start: Head{Hash: genesis}}
	anchored := anchor == "" || anchor == genesis
	var scratch []byte
	for row, err := range r.rows(ctx, oldestFirst, r.last) {
		switch {
		case primaryCode(err) == sqlite3.SQLITE_CORRUPT:
			return c, &BrokenError{c.Seq + 1, "cannot be read: " + err.Error()}
		case err != nil:
			return c, err
		case row.seq > r.head.Seq:
			return c, outside(row.seq)
		case c.Seq == 0 && row.seq > 1: // on trust, until a cut vouches for it
			var first struct{ Prev string }
			_ = json.Unmarshal(row.line, &first) // pass finds the damage
			c.Start = Head{row.seq - 1, first.Prev}
			c.Head, anchored = c.Start, anchored || first.Prev == anchor
		}
		if err := c.pass(row, &scratch); err != nil {
			return c, err
		}
		anchored, c.Cut = anchored || c.Hash == anchor, cmp.Or(cutIn(row.line), c.Cut)
	}
	lawful := Head{Hash: genesis}
	if c.Cut != nil {
		lawful = *c.Cut.Through
	}
	switch {
	case c.Seq < r.head.Seq:
		return c, missing(c.Seq+1, r.head.Seq)
	case lawful.Seq < c.Start.Seq:
		return Chain{Head: lawful, Start: lawful}, missing(lawful.Seq+1, c.Start.Seq)
	case lawful != c.Start:
		return Chain{Head: lawful, Start: lawful}, &BrokenError{c.Start.Seq + 1, "does not follow what retention removed: it was inserted or rewritten"}
	case c.Head != r.head:
		return c, &BrokenError{c.Seq, "was rewritten: it is not the head that the database remembers"}
	case !anchored && c.Cut != nil:
		return c, fmt.Errorf("no record that is kept has the hash %s: either it is among the first %d, which retention removed, or the chain was cut, rewritten or replaced; try a later head", anchor, c.Start.Seq)
	case !anchored:
		return c, fmt.Errorf("none of its %d records has the hash %s: the chain was cut, rewritten or replaced", c.Seq, anchor)
	}
	return c, nil
}

// pass moves h to a row, if that is the record which follows it.
func (h *Head) pass(row row, scratch *[]byte) error {
	switch {
	case row.seq <= h.Seq:
		return outside(row.seq)
	case row.seq > h.Seq+1:
		return missing(h.Seq+1, row.seq-1)
	}
	covered := row.line[:max(0, len(row.line)-sealLen)]
	var hash string
	if *scratch, hash = seal((*scratch)[:0], covered); !bytes.Equal(*scratch, row.line[len(covered):]) {
		return &BrokenError{row.seq, "was altered: it does not match its hash"}
	}
	if *scratch = h.opening((*scratch)[:0]); !bytes.HasPrefix(covered, *scratch) {
		return &BrokenError{row.seq, "does not follow the record before it: one of the two was moved, inserted or rewritten"}
	}
	*h = Head{row.seq, hash}
	return nil
}

func outside(seq int64) error { return &BrokenError{seq, "was inserted: it lies outside the chain"} }

func missing(first, last int64) error {
	if first == last {
		return &BrokenError{first, "is missing"}
	}
	return &BrokenError{first, fmt.Sprintf("is missing, and so is each up to %d", last)}
}
