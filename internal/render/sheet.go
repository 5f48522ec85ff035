package render

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// Sheet is one host's result, taken apart for a Fleet. It shares no memory that bounding the result changes.
type Sheet struct {
	status status.Code
	err    string
	gaps   []tool.Gap
	notes  []string
	// cut is set when the host has more rows than it listed.
	cut bool

	verdict string
	entries []tool.Entry
	// lists starts with the result's own fields, as the one row of a list without a name.
	lists []sheetList
}

type sheetList struct {
	name string
	rows [][]value
	// whole is set for a table that is known to be complete, and cut for one that is known not to be.
	whole, cut, ordered bool
}

// role is what a field means to a comparison.
type role uint8

const (
	compared role = iota
	key
	varying
)

type value struct {
	name, text string
	role       role
	// number orders the values of a varying field.
	number float64
	// empty is a value that one host's answer would leave out.
	empty bool
}

// NewSheet takes apart a result that has been redacted.
func NewSheet(r tool.Result) *Sheet {
	s := &Sheet{status: r.Status, err: r.Error, gaps: slices.Clone(r.Gaps), notes: r.Notes}
	if tallied, ok := r.Data.(tool.Tallied); ok {
		s.verdict, s.entries = tallied.Tally()
		table, paged := r.Data.(tool.Paged)
		s.cut = paged && isCut(table.Page())
	} else if v := reflect.Indirect(reflect.ValueOf(r.Data)); v.Kind() == reflect.Struct {
		s.lists = make([]sheetList, 1)
		own := s.takeApart(v, "", nil)
		s.lists[0].rows = [][]value{own}
	}
	return s
}

func isCut(p tool.PageInfo) bool {
	return p.Resume != tool.Resume{} || p.Total != nil && p.Shown < *p.Total
}

// takeApart adds a record's lists to the sheet, and its other fields to own.
func (s *Sheet) takeApart(record reflect.Value, prefix string, own []value) []value {
	for _, f := range columnsOf(record.Type()) {
		field := record.FieldByIndex(f.index)
		switch v := reflect.Indirect(field); {
		case f.tag == "" && v.IsValid() && isRecord(v.Type()):
			own = s.takeApart(v, prefix+label(f.name)+" ", own)
		case v.Kind() == reflect.Slice && isRecord(v.Type().Elem()):
			l := listOf(v)
			l.name = prefix + label(f.name)
			if table, paged := reflect.TypeAssert[tool.Paged](record.Addr()); paged && f.name == "rows" {
				if l.cut = isCut(table.Page()); prefix == "" {
					l.whole = !l.cut
				} else {
					l.name = strings.TrimSpace(prefix)
				}
				s.cut = s.cut || l.cut
			}
			s.lists = append(s.lists, l)
		default:
			own = append(own, f.value(prefix+label(f.name), field))
		}
	}
	return own
}

func listOf(rows reflect.Value) sheetList {
	columns := columnsOf(rows.Type().Elem())
	l := sheetList{rows: make([][]value, rows.Len()), ordered: slices.ContainsFunc(columns, func(c tagged) bool { return c.tag == "line" })}
	if !slices.ContainsFunc(columns, func(c tagged) bool { return c.role == key }) {
		for i, c := range columns {
			if c.role == compared {
				columns[i].role = key
			}
		}
	}
	for i := range l.rows {
		l.rows[i] = make([]value, len(columns))
		for j, c := range columns {
			l.rows[i][j] = c.value(c.name, rows.Index(i).FieldByIndex(c.index))
		}
	}
	return l
}

// tagged is a field with what its type and its fleet tag declare.
type tagged struct {
	field
	tag  string
	role role
}

func columnsOf(t reflect.Type) []tagged {
	var columns []tagged
	for _, f := range fieldsOf(t) {
		declared := t.FieldByIndex(f.index)
		c := tagged{field: f, tag: declared.Tag.Get("fleet")}
		switch c.tag {
		case "-":
			continue
		case "key", "line":
			c.role = key
		case "varies":
			c.role = varying
		case "same":
		case "":
			if isMeasure(declared.Type) {
				c.role = varying
			}
		default:
			panic(fmt.Sprintf("%s.%s has the unknown tag fleet:%q", t, declared.Name, c.tag))
		}
		columns = append(columns, c)
	}
	return columns
}

func isMeasure(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t.Kind() == reflect.Float64 || t == reflect.TypeFor[time.Time]() ||
		t == reflect.TypeFor[measure.Bytes]() || t == reflect.TypeFor[measure.Rate]()
}

func (c tagged) value(name string, v reflect.Value) value {
	out := value{name: name, text: Escape(cell(v)), role: c.role, empty: c.omitEmpty && isEmpty(v)}
	switch {
	case c.role == varying:
		var known bool
		if out.number, known = numberOf(v); !known {
			out.text = unknown
		}
	case out.empty:
		out.text = absent
	case c.tag == "line":
		out.text = Escape(v.String())
	}
	return out
}

// How a value reads when it could not be seen, and when there is none.
const unknown, absent = "?", "-"

// numberOf orders a list by its first item.
func numberOf(v reflect.Value) (_ float64, known bool) {
	switch v = reflect.Indirect(v); {
	case v.CanInt():
		return float64(v.Int()), true
	case v.CanUint():
		return float64(v.Uint()), true
	case v.CanFloat():
		return v.Float(), true
	case v.Kind() == reflect.Slice && v.Len() > 0:
		return numberOf(v.Index(0))
	case v.Kind() == reflect.Struct:
		t, _ := reflect.TypeAssert[time.Time](v)
		return float64(t.Unix()), !t.IsZero()
	}
	return 0, false
}
