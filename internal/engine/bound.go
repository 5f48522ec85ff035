package engine

import (
	"fmt"
	"reflect"
	"slices"
	"sort"
	"strings"

	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// What an answer may take of the model's context when the caller asked for no more.
const (
	defaultBytes = 8 << 10
	defaultLines = 200
)

// budget bounds the text of one host's result.
type budget struct{ bytes, lines int }

// budgetFor gives each host's own result what it would get alone, until together they would pass maxEnvelope.
// The merged text of all of them gets the budget of one.
func (s *state) budgetFor(large bool, hosts int) budget {
	const maxEnvelope, useful = 4 << 20, 2 << 10
	limits := s.policy.Limits
	b := budget{min(defaultBytes, limits.AnswerKiB<<10), defaultLines}
	if large {
		b = budget{limits.AnswerKiB << 10, limits.Rows + defaultLines}
	}
	b.bytes = min(b.bytes, max(maxEnvelope/hosts, useful))
	return b
}

func (b budget) holds(text string) bool {
	return len(text) < b.bytes && strings.Count(text, "\n") <= b.lines
}

// fit drops rows from a result until its text is within the budget, and returns that text.
func (b budget) fit(r *tool.Result, style render.Style) string {
	table, paged := r.Data.(tool.Paged)
	rows := 0
	if paged {
		rows = table.Page().Shown
	}
	with := func(n int) string {
		if paged {
			table.Keep(n)
			r.Page = new(table.Page())
		}
		return render.Result(*r, style)
	}
	text := with(rows)
	if b.holds(text) {
		return text
	}
	// The main table can be continued, so it gives way first, down to one row.
	few := min(rows, 1)
	var cut []string
	for gaps := r.Gaps; !b.holds(with(few)); {
		name, list := longestList(reflect.ValueOf(r.Data), "")
		if !list.IsValid() {
			return b.giveUp(r, style)
		}
		list.SetLen(list.Len() * 3 / 4)
		if what := fmt.Sprintf("the end of %q", name); !slices.Contains(cut, what) {
			cut = append(cut, what)
		}
		r.Status = status.Partial
		r.Gaps = append(slices.Clip(gaps), tool.Gap{What: strings.Join(cut, ", "), Why: "the answer's size limit; ask about one part"})
	}
	return with(few + sort.Search(rows-few, func(i int) bool { return !b.holds(with(few + i + 1)) }))
}

// giveUp keeps the bound when even a result without lists is too large.
func (b budget) giveUp(r *tool.Result, style render.Style) string {
	if r.Status.Answered() {
		r.Status, r.Error = status.Failed, "the answer does not fit its size limit; ask about one part"
	}
	r.Data, r.Page, r.Gaps, r.Error = nil, nil, nil, render.Clip(r.Error, max(b.bytes-128, 64))
	return render.Result(*r, style)
}

// longestList finds the list, other than the main table, that has most to give.
func longestList(v reflect.Value, name string) (longestName string, longest reflect.Value) {
	consider := func(name string, list reflect.Value) {
		if list.IsValid() && list.Len() > 1 && (!longest.IsValid() || list.Len() > longest.Len()) {
			longestName, longest = name, list
		}
	}
	switch v = reflect.Indirect(v); {
	case v.Kind() == reflect.Slice:
		if name != "rows" {
			consider(name, v)
		}
		for i := range v.Len() {
			consider(longestList(v.Index(i), name))
		}
	case v.Kind() == reflect.Struct:
		for f, value := range v.Fields() {
			if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "-" && f.Tag.Get("text") != "-" && (f.IsExported() || f.Anonymous) {
				consider(longestList(value, key))
			}
		}
	}
	return longestName, longest
}
