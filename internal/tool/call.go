package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/mask"
	"github.com/auscult/auscult/internal/status"
)

// HostArg is the argument that the engine adds to every tool that looks at a host.
const HostArg = "host"

// Field is one argument as a door received it.
type Field struct {
	Name, Value string
	// Nested marks a JSON array or object, which no argument takes.
	Nested bool
}

// ParseJSON flattens a JSON object, keeping duplicate keys so that Decode can refuse them.
// A null becomes an empty value, which means the default.
func ParseJSON(object []byte) ([]Field, error) {
	if object = bytes.TrimSpace(object); len(object) == 0 || string(object) == "null" {
		return nil, nil
	}
	if object[0] != '{' || !json.Valid(object) {
		return nil, errors.New("arguments must be a JSON object")
	}
	d := json.NewDecoder(bytes.NewReader(object))
	_, err := d.Token()
	var fields []Field
	for err == nil && d.More() {
		var key json.Token
		var raw json.RawMessage
		if key, err = d.Token(); err == nil {
			err = d.Decode(&raw)
		}
		if err != nil {
			break
		}
		f := Field{Name: fmt.Sprint(key), Nested: raw[0] == '[' || raw[0] == '{'}
		if raw[0] == '"' || raw[0] == 'n' {
			err = json.Unmarshal(raw, &f.Value)
		} else {
			f.Value = string(raw)
		}
		fields = append(fields, f)
	}
	return fields, err
}

// Call is a tool with its decoded arguments: the one value that policy, audit and execution share.
type Call struct {
	Tool *Tool
	// Hosts is the host argument, as given.
	Hosts string
	// Large is set when the caller gave a limit, and so asked for more than the default answer.
	Large bool

	query reflect.Value
}

// Decode checks every argument against its grammar. Errors name the argument and never repeat its value.
func (t *Tool) Decode(fields []Field, maxRows int) (Call, error) {
	c := Call{Tool: t, query: reflect.New(t.query).Elem()}
	given := make(map[string]string, len(t.Args))
	for _, f := range fields {
		_, known := t.Arg(f.Name)
		_, twice := given[f.Name]
		switch {
		case !known && (f.Name != HostArg || !t.OnHost):
			return c, t.unknown(f.Name)
		case twice:
			return c, fmt.Errorf("argument %q is given twice", f.Name)
		case f.Nested:
			return c, fmt.Errorf("argument %q takes one value, not a list or an object", f.Name)
		}
		given[f.Name] = f.Value
	}
	c.Hosts, c.Large = given[HostArg], given[limitArg] != ""
	for _, a := range t.Args {
		a = a.Within(maxRows)
		text := given[a.Name]
		if text == "" {
			text = a.Default
		}
		if text == "" && a.Required {
			return c, fmt.Errorf("argument %q is required: %s", a.Name, a.Help)
		}
		if text == "" {
			continue
		}
		if err := a.set(c.query.FieldByIndex(a.index), text); err != nil {
			return c, fmt.Errorf("argument %q %w", a.Name, err)
		}
	}
	if q, ok := reflect.TypeAssert[interface{ Check() error }](c.query); ok {
		return c, q.Check()
	}
	return c, nil
}

func (t *Tool) unknown(name string) error {
	var names []string
	for _, a := range t.Args {
		names = append(names, a.Name)
	}
	if t.OnHost {
		names = slices.Insert(names, 0, HostArg)
	}
	hint := status.Closest(name, names)
	if hint == "" && len(names) > 0 {
		hint = "; it takes " + strings.Join(names, ", ")
	}
	return fmt.Errorf("%s has no argument %.64q%s", t.Name, name, hint)
}

// Paths lists the paths that the caller named.
func (c Call) Paths() []string {
	var paths []string
	for _, a := range c.Tool.Args {
		if p, ok := reflect.TypeAssert[Path](c.query.FieldByIndex(a.index)); ok && p != "" {
			paths = append(paths, string(p))
		}
	}
	return paths
}

// Mask makes the call's searches see stand-ins, as its answer will show them.
func (c Call) Mask(m *mask.Masker) {
	for _, a := range c.Tool.Args {
		if s, ok := reflect.TypeAssert[*Search](c.query.FieldByIndex(a.index).Addr()); ok && s.Text != "" {
			s.mask = m
			s.want(m.String(string(s.Text)))
		}
	}
}

// Searches reports whether the caller gave text or a pattern for the host's text to be held against. A command line may hold either.
func (c Call) Searches() bool {
	searching := []reflect.Type{reflect.TypeFor[Search](), reflect.TypeFor[Text](), reflect.TypeFor[Regex](), reflect.TypeFor[CommandLine]()}
	return slices.ContainsFunc(c.Tool.Args, func(a Arg) bool {
		field := c.query.FieldByIndex(a.index)
		return !field.IsZero() && slices.Contains(searching, field.Type())
	})
}

// Run executes the call. Only the engine does.
func (c Call) Run(ctx context.Context, t Target) (Data, error) { return c.Tool.run(ctx, t, c.query) }
