package tool

import (
	"errors"
	"strconv"
)

const limitArg = "limit"

// Limit is the most rows to return. Its default is the tool's Rows, and its maximum the policy's.
type Limit int

// Top is the argument of a list whose order changes between calls.
type Top struct {
	Limit Limit `json:"limit" help:"Most rows."`
}

// Page is the arguments of a list whose order is stable.
type Page struct {
	Top
	Cursor Cursor `json:"cursor" help:"From the previous answer."`
}

// Cursor is a position in a list. It carries no authority: the call that presents it is checked afresh.
type Cursor string

// UnmarshalText implements the grammar.
func (c *Cursor) UnmarshalText(text []byte) error {
	if len(text) > 512 || !madeOf(string(text), "-_.:") {
		return errors.New("is not one that an answer gave")
	}
	*c = Cursor(text)
	return nil
}

// Resume is the argument that continues a list. The zero value means that nothing does.
type Resume struct {
	Cursor   Cursor `json:"cursor,omitempty"`
	FromLine int    `json:"from_line,omitempty"`
}

// PageInfo says how much of a list an answer shows.
type PageInfo struct {
	Shown int `json:"shown"`
	// Total is absent when the source was not read to its end.
	Total *int `json:"total,omitempty"`
	Resume
	// Resumable is set for a list that can be continued, even on its last page.
	Resumable bool `json:"-"`
}

// Unknown is the Total of a list that was not counted.
const Unknown = -1

// Table is the main list of an answer. A result is one, or embeds one beside other fields.
type Table[R any] struct {
	Rows  []R `json:"rows"`
	Total int `json:"-"`
	// After says how to go on once this many rows were shown. The engine may show fewer than Rows holds.
	After func(shown int) Resume `json:"-"`
}

// Paged is a result with a Table.
type Paged interface {
	Page() PageInfo
	// Keep shows just the first n of the rows that the tool returned. A later Keep may bring some back.
	Keep(n int)
	// Restore gives back what JSON left out, to a table that has crossed a gate.
	Restore(page PageInfo)
	// Mark adds an ending to every cursor.
	Mark(ending string)
}

// Page implements Paged.
func (t *Table[R]) Page() PageInfo {
	info := PageInfo{Shown: len(t.Rows), Resumable: t.After != nil}
	if t.Total != Unknown {
		info.Total = new(t.Total)
	}
	if t.After != nil {
		info.Resume = t.After(len(t.Rows))
	}
	return info
}

// Keep implements Paged.
func (t *Table[R]) Keep(n int) { t.Rows = t.Rows[:n] }

// Restore implements Paged. Only the gate knew how to go on from an earlier row.
func (t *Table[R]) Restore(page PageInfo) {
	if t.Total = Unknown; page.Total != nil {
		t.Total = *page.Total
	}
	if page.Resumable {
		t.After = func(shown int) Resume {
			if shown == page.Shown {
				return page.Resume
			}
			return Resume{}
		}
	}
}

// Mark implements Paged.
func (t *Table[R]) Mark(ending string) {
	if after := t.After; after != nil && ending != "" {
		t.After = func(shown int) Resume {
			r := after(shown)
			if r.Cursor != "" {
				r.Cursor += Cursor(ending)
			}
			return r
		}
	}
}

// First keeps the leading rows of a filtered, sorted list.
func First[R any](rows []R, top Top) Table[R] {
	return Table[R]{Rows: rows[:min(len(rows), int(top.Limit))], Total: len(rows)}
}

// Start is the number of rows before the page.
func (p Page) Start() (int, error) {
	if p.Cursor == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(string(p.Cursor), 10, 29)
	if err != nil {
		return 0, errors.New("the cursor is not from this tool; leave it out to start again")
	}
	return int(n), nil
}

// Paginate cuts one page from a filtered, sorted list.
func Paginate[R any](rows []R, page Page) (Table[R], error) {
	start, err := page.Start()
	return PageAt(rows, start, len(rows), page.Top), err
}

// PageAt is Paginate for a list of which only the leading rows were kept.
func PageAt[R any](leading []R, start, total int, top Top) Table[R] {
	t := First(leading[min(start, len(leading)):], top)
	t.Total = total
	t.After = func(shown int) Resume {
		if start+shown >= total {
			return Resume{}
		}
		return Resume{Cursor: Cursor(strconv.Itoa(start + shown))}
	}
	return t
}

// MapRows converts the rows of a page, so that costly detail is fetched only for those shown.
func MapRows[A, B any](t Table[A], convert func(A) B) Table[B] {
	rows := make([]B, len(t.Rows))
	for i, row := range t.Rows {
		rows[i] = convert(row)
	}
	return Table[B]{Rows: rows, Total: t.Total, After: t.After}
}
