package render

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

// field is a struct field that shows in text.
type field struct {
	name      string
	index     []int
	omitEmpty bool
}

func fieldsOf(t reflect.Type) []field {
	var fields []field
	for i := range t.NumField() {
		f := t.Field(i)
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case name == "-" || f.Tag.Get("text") == "-":
		case f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct:
			for _, inner := range fieldsOf(f.Type) {
				inner.index = append([]int{i}, inner.index...)
				fields = append(fields, inner)
			}
		case f.IsExported():
			fields = append(fields, field{name, f.Index, strings.Contains(options, "omit")})
		}
	}
	return fields
}

// canvas is where a result is laid out: as text, or as an Outline.
type canvas interface {
	tool.Printer
	table(columns []column)
}

func lay(p canvas, data tool.Data) {
	if layout, ok := data.(tool.Layout); ok {
		layout.Lay(p)
	} else {
		p.Fields(data)
	}
}

// Fields implements tool.Printer.
func (p *printer) Fields(data tool.Data) { layFields(p, data) }

// layFields puts lines first, then whatever needs a heading.
func layFields(p canvas, data tool.Data) {
	v := reflect.Indirect(reflect.ValueOf(data))
	if !v.IsValid() {
		return
	}
	if v.Kind() == reflect.Slice {
		layList(p, v)
		return
	}
	var blocks []field
	for _, f := range fieldsOf(v.Type()) {
		switch value := v.FieldByIndex(f.index); {
		case f.omitEmpty && isEmpty(value):
		case isBlock(value):
			blocks = append(blocks, f)
		default:
			p.Line(label(f.name), cell(value))
		}
	}
	for i, f := range blocks {
		value := v.FieldByIndex(f.index)
		switch {
		case f.name == "rows" && (i == 0 || isEmpty(value)):
		case isEmpty(value):
			p.Section(tool.Plain, label(f.name)+": none", "", "")
		default:
			p.Section(tool.Plain, label(f.name), "", "")
		}
		p.Fields(value.Interface())
	}
}

func layList(p canvas, rows reflect.Value) {
	if !isRecord(rows.Type().Elem()) {
		for i := range rows.Len() {
			p.Line("", cell(rows.Index(i)))
		}
		return
	}
	var columns []column
	for _, f := range fieldsOf(rows.Type().Elem()) {
		c := column{title: strings.ToUpper(f.name), cells: make([]string, rows.Len())}
		used := false
		for i := range c.cells {
			value := rows.Index(i).FieldByIndex(f.index)
			if c.cells[i] = "-"; !f.omitEmpty || !isEmpty(value) {
				c.cells[i], used = Escape(cell(value)), true
				c.numeric = c.numeric || isNumber(reflect.Indirect(value))
			}
		}
		if used {
			columns = append(columns, c)
		}
	}
	p.table(columns)
}

// isRecord reports whether a type is a struct that has no one-line form of its own.
func isRecord(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && !t.Implements(reflect.TypeFor[fmt.Stringer]())
}

// isBlock reports whether a value needs lines of its own: a list of records or of long text, or a record that holds one.
func isBlock(v reflect.Value) bool {
	switch v = reflect.Indirect(v); {
	case !v.IsValid():
		return false
	case v.Kind() == reflect.Slice:
		return isRecord(v.Type().Elem()) || v.Len() > 1 && len(cell(v)) > 120 && strings.Count(cell(v), " ") > 2*v.Len()
	case isRecord(v.Type()):
		return slices.ContainsFunc(fieldsOf(v.Type()), func(f field) bool {
			inner := v.FieldByIndex(f.index)
			return !isEmpty(inner) && isBlock(inner)
		})
	}
	return false
}

func isEmpty(v reflect.Value) bool {
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return v.Len() == 0
	}
	return v.IsZero()
}

func isNumber(v reflect.Value) bool { return v.CanInt() || v.CanUint() || v.CanFloat() }

func label(name string) string { return strings.ReplaceAll(name, "_", " ") }

// cell is the one-line form of any value.
func cell(v reflect.Value) string {
	if v.Kind() == reflect.Pointer {
		if v.IsNil() {
			return "?"
		}
		v = v.Elem()
	}
	if t, ok := reflect.TypeAssert[time.Time](v); ok {
		if t.IsZero() {
			return "-"
		}
		return measure.Clock(t)
	}
	if s, ok := reflect.TypeAssert[fmt.Stringer](v); ok {
		return s.String()
	}
	var parts []string
	switch kind := v.Kind(); {
	case kind == reflect.String && v.Len() > 0:
		return v.String()
	case kind == reflect.Bool && v.Bool():
		return "yes"
	case kind == reflect.Bool:
		return "no"
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(v.Float(), 'f', 2, 64), "0"), ".")
	case kind == reflect.Slice || kind == reflect.Array:
		for i := range v.Len() {
			parts = append(parts, cell(v.Index(i)))
		}
	case kind == reflect.Map:
		for key, value := range v.Seq2() {
			parts = append(parts, cell(key)+"="+cell(value))
		}
		slices.Sort(parts)
	case kind == reflect.Struct:
		for _, f := range fieldsOf(v.Type()) {
			if value := v.FieldByIndex(f.index); !f.omitEmpty || !isEmpty(value) {
				parts = append(parts, label(f.name)+" "+cell(value))
			}
		}
	}
	if len(parts) == 0 {
		return "-"
	}
	return strings.Join(parts, ", ")
}
