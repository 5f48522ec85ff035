package engine

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/mask"
	"github.com/auscult/auscult/internal/redact"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// maxString is the most that is shown of any one string.
const maxString = 2 << 10

// Clean makes any text fit to leave: redacted, then escaped, then clipped, so that no cut splits a secret.
func Clean(s string) string { return clean(nil, s) }

func clean(m *mask.Masker, s string) string {
	return render.Clip(render.Escape(m.Screen(s)), maxString)
}

// ForModel redacts and masks a whole text that a person or a caller wrote, before a model reads it.
func (e *Engine) ForModel(text string) string { return e.current().mask.Screen(text) }

// finish redacts, bounds and words an outcome.
func (e *Engine) finish(j *job, o *outcome) {
	defer func() {
		// Laying out a result runs the tool's code too.
		if o.data == nil {
			return
		}
		if cause := recover(); cause != nil {
			o.data, o.err = nil, panicked(j.Tool, cause)
			e.finish(j, o)
		}
	}()
	r := tool.Result{Status: status.Of(o.err), Sources: o.trail.Sources, Notes: slices.Concat(j.notes, o.notes)}
	if r.Untrusted = len(r.Sources) > 0; o.target != nil {
		r.Host, r.Untrusted = o.target.Name, true
	}
	if runtime := o.trail.Self.Container; runtime != "" {
		r.Notes = append(r.Notes, "Auscult runs in a container ("+runtime+") and sees only what that shows of the machine; to see it all, reach it over SSH")
	}
	if o.err != nil {
		r.Error = o.err.Error()
		// What could not be seen may be why the call failed.
		r.Gaps = slices.DeleteFunc(slices.Clone(o.trail.Gaps), func(gap tool.Gap) bool { return strings.Contains(r.Error, gap.Why) })
	} else if r.Data, r.Gaps = o.data, o.trail.Gaps; len(r.Gaps) > 0 {
		r.Status = status.Partial
	}
	if table, paged := r.Data.(tool.Paged); paged {
		table.Mark(e.cursorMark())
	}
	cleaner{zone: cmp.Or(o.trail.Self.Zone, time.Local), mask: j.mask}.clean(reflect.ValueOf(&r))
	o.text = j.bound(o, &r)
	r.Redactions = strings.Count(o.text, redact.Mark)
	o.result = r
}

// cleaner passes every string of a result through Clean, so that no tool has to remember to.
// It also puts times in the host's zone, and makes a nil list an empty one for JSON.
type cleaner struct {
	zone *time.Location
	mask *mask.Masker
}

func (c cleaner) clean(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		if s := clean(c.mask, v.String()); s != v.String() {
			v.SetString(s)
		}
	case kind == reflect.Pointer && !v.IsNil():
		c.clean(v.Elem())
	case kind == reflect.Interface && !v.IsNil():
		v.Set(c.cleaned(v.Elem()))
	case kind == reflect.Slice && v.IsNil():
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	case kind == reflect.Slice || kind == reflect.Array:
		for i := range v.Len() {
			c.clean(v.Index(i))
		}
	case kind == reflect.Map && !v.IsNil():
		m := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			m.SetMapIndex(c.cleaned(key), c.cleaned(value))
		}
		v.Set(m)
	case kind == reflect.Struct:
		c.cleanStruct(v)
	}
}

func (c cleaner) cleanStruct(v reflect.Value) {
	if v.Type() == reflect.TypeFor[time.Time]() {
		if t, _ := reflect.TypeAssert[*time.Time](v.Addr()); !t.IsZero() {
			*t = writable(t.In(c.zone))
		}
		return
	}
	for i := range v.NumField() {
		// An embedded struct's fields are shown even when its type is private.
		if f := v.Field(i); f.CanSet() || f.Kind() == reflect.Struct && v.Type().Field(i).Anonymous {
			c.forField(v, i).clean(f)
		}
	}
}

// writable keeps a time within the years of RFC 3339. Anyone can date a file beyond them, and JSON would refuse the whole answer.
func writable(t time.Time) time.Time {
	switch {
	case t.Year() > 9999:
		return time.Date(9999, 12, 31, 0, 0, 0, 0, t.Location())
	case t.Year() < 0:
		return time.Date(0, 1, 1, 0, 0, 0, 0, t.Location())
	}
	return t
}

// forField honours a field's mask tag, which says what no pattern can tell: "version" is never masked, and each
// string of "failed-logins" starts with a name that was tried.
func (c cleaner) forField(v reflect.Value, i int) cleaner {
	if c.mask == nil {
		return c
	}
	switch v.Type().Field(i).Tag.Get("mask") {
	case "version":
		c.mask = nil
	case "failed-logins":
		for _, item := range v.Field(i).Seq2() {
			if end := strings.LastIndexByte(item.String(), ' '); end > 0 && !strings.HasSuffix(item.String(), " more") {
				item.SetString(c.mask.FailedLogin(item.String()[:end]) + item.String()[end:])
			}
		}
	}
	return c
}

// cleaned is for values that cannot be changed in place.
func (c cleaner) cleaned(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	c.clean(own)
	return own
}
