package engine

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/tools"
	"github.com/auscult/auscult/internal/wire"
)

// choices makes values of any type from bytes, and zero values once those run out.
type choices struct {
	left []byte
	text string
}

func choose[T any](c *choices, from ...T) T {
	if len(c.left) == 0 {
		return from[0]
	}
	n := int(c.left[0])
	c.left = c.left[1:]
	return from[n%len(from)]
}

func (c *choices) fill(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(choose[int64](c, -62135596800, 0, 1798891200, 1798891260, -62167219200, 253402300799), 0).UTC()))
	case kind == reflect.Struct:
		for f, field := range v.Fields() {
			if f.IsExported() || f.Anonymous {
				c.fill(field)
			}
		}
	case !v.CanSet():
	case kind == reflect.String:
		v.SetString(choose(c, "", "a", "b", c.text, "\x1b[2J\n", "password=hunter2", "critical", "failed", "/a/b", strings.Repeat("long ", 600)))
	case kind == reflect.Bool:
		v.SetBool(choose(c, false, true))
	case v.CanInt():
		v.SetInt(choose[int64](c, 0, 1, 2, -1, 100, 1<<31, math.MaxInt64, math.MinInt64))
	case v.CanUint():
		v.SetUint(choose[uint64](c, 0, 1, 100, math.MaxUint64))
	case v.CanFloat():
		v.SetFloat(choose(c, 0, 1, -1, 99.5, 1e-300, math.MaxFloat64, -math.MaxFloat64))
	case kind == reflect.Pointer && choose(c, false, true, true):
		v.Set(reflect.New(v.Type().Elem()))
		c.fill(v.Elem())
	case kind == reflect.Slice:
		for range choose(c, 0, 1, 2, 3) {
			v.Set(reflect.Append(v, c.value(v.Type().Elem())))
		}
	case kind == reflect.Map && choose(c, false, true):
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(c.value(v.Type().Key()), c.value(v.Type().Elem()))
	}
}

func (c *choices) value(of reflect.Type) reflect.Value {
	v := reflect.New(of).Elem()
	c.fill(v)
	return v
}

// FuzzHostileGates has three gates give answers of the right type, which mutated JSON seldom is, and merges them.
func FuzzHostileGates(f *testing.F) {
	all, r := tools.All(), rand.NewChaCha8([32]byte{})
	for n := range all {
		seed := make([]byte, 400)
		_, _ = r.Read(seed)
		f.Add(uint8(n), seed, "x y")
	}
	f.Fuzz(func(t *testing.T, n uint8, seed []byte, text string) {
		asked, c := all[int(n)%len(all)], &choices{seed, text}
		names := []string{"web1", "web2", "web3"}
		j := &job{state: &state{}, Request: Request{Tool: asked.Name}, budget: budget{8 << 10, 200}, fleet: render.NewFleet(names)}
		j.Style.Person, j.asked = choose(c, false, true), choose(c, 0, 1, 20)
		check := func(text string) {
			if len(text) > 8<<10 || strings.Contains(text, "\x1b") || strings.Contains(text, "password=hunter2") || strings.Contains(text, "a fault in Auscult") {
				t.Errorf("%s: %.1000q", asked.Name, text)
			}
		}
		for i, name := range names {
			response := wire.Response{Zone: "CET", Offset: choose(c, 0, 3600, -3600, 1), Resumable: choose(c, false, true)}
			response.Result.Result = tool.Result{Status: status.OK, Page: &tool.PageInfo{}}
			c.fill(reflect.ValueOf(response.Result.Page).Elem())
			c.fill(reflect.ValueOf(&response.Result.Gaps).Elem())
			response.Result.Page.Cursor = choose[tool.Cursor](c, "", "1")
			response.Result.Data, _ = json.Marshal(c.value(asked.Result).Addr().Interface()) // no data is an answer too
			o := outcome{target: &policy.Target{Name: name}}
			o.err = accept(asked, response, "upgrade", &o)
			new(Engine).finish(j, &o)
			check(o.text)
			if _, err := json.Marshal(o.result); err != nil {
				t.Errorf("%s: %v", asked.Name, err)
			}
			j.fleet.Add(i, o.sheet)
		}
		check(j.fleet.Text(j.Style, j.asked, j.budget.holds))
	})
}
