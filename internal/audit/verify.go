package audit

import (
	"bytes"
	"context"
	"fmt"

	sqlite3 "modernc.org/sqlite/lib"
)

// BrokenError names the first record at which the chain does not hold.
type BrokenError struct {
	Seq int64
	Why string
}

func (e *BrokenError) Error() string { return fmt.Sprintf("record %d %s", e.Seq, e.Why) }

// Verify follows the chain from its first record and returns how far it holds; if that is not to its end,
// the error wraps a *BrokenError. A non-empty anchor is the hash of an earlier head, which must be in the chain.
func (r *Reader) Verify(ctx context.Context, anchor string) (Head, error) {
	head, err := r.follow(ctx, anchor)
	return head, explain(r.path, err)
}

func (r *Reader) follow(ctx context.Context, anchor string) (Head, error) {
	head := Head{Hash: genesis}
	anchored := anchor == "" || anchor == genesis
	var scratch []byte
	for row, err := range r.rows(ctx, oldestFirst) {
		switch {
		case primaryCode(err) == sqlite3.SQLITE_CORRUPT:
			return head, &BrokenError{head.Seq + 1, "cannot be read: " + err.Error()}
		case err != nil:
			return head, err
		case row.seq <= head.Seq || row.seq > r.head.Seq:
			return head, &BrokenError{row.seq, "was inserted: it lies outside the chain"}
		case row.seq > head.Seq+1:
			return head, missing(head.Seq+1, row.seq-1)
		}
		covered := row.line[:max(0, len(row.line)-sealLen)]
		var hash string
		if scratch, hash = seal(scratch[:0], covered); !bytes.Equal(scratch, row.line[len(covered):]) {
			return head, &BrokenError{row.seq, "was altered: it does not match its hash"}
		}
		if scratch = head.opening(scratch[:0]); !bytes.HasPrefix(covered, scratch) {
			return head, &BrokenError{row.seq, "does not follow the record before it: one of the two was moved, inserted or rewritten"}
		}
		head, anchored = Head{row.seq, hash}, anchored || hash == anchor
	}
	switch {
	case head.Seq < r.head.Seq:
		return head, missing(head.Seq+1, r.head.Seq)
	case head != r.head:
		return head, &BrokenError{head.Seq, "was rewritten: it is not the head that the database remembers"}
	case !anchored:
		return head, fmt.Errorf("none of its %d records has the hash %s: the chain was cut, rewritten or replaced", head.Seq, anchor)
	}
	return head, nil
}

func missing(first, last int64) error {
	if first == last {
		return &BrokenError{first, "is missing"}
	}
	return &BrokenError{first, fmt.Sprintf("is missing, and so is each up to %d", last)}
}
