package config

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/auscult/auscult/internal/status"
)

// key is one key of the file, with the tables above it.
type key struct {
	path []string
	line int
}

// scanKeys lists the keys up to the first syntax error, which the decoder reports. It also finds the format's version.
func scanKeys(data []byte) (keys []key, version int64) {
	line, counted := 1, 0
	var visit func(node *unstable.Node, above []string) []string
	visit = func(node *unstable.Node, above []string) []string {
		path := slices.Clip(above)
		for parts := node.Key(); parts.Next(); {
			at := max(int(parts.Node().Raw.Offset), counted)
			line, counted = line+bytes.Count(data[counted:at], []byte("\n")), at
			if path = append(slices.Clip(path), string(parts.Node().Data)); len(path) > 8 {
				return path // far deeper than any setting, and so already wrong
			}
			keys = append(keys, key{path, line})
		}
		if node.Kind == unstable.KeyValue && node.Value().Kind == unstable.InlineTable {
			for children := node.Value().Children(); children.Next(); {
				if children.Node().Kind == unstable.KeyValue {
					visit(children.Node(), path)
				}
			}
		}
		return path
	}
	var p unstable.Parser
	var table []string
	for p.Reset(data); len(keys) <= maxKeys && p.NextExpression(); {
		if e := p.Expression(); e.Kind == unstable.KeyValue {
			if slices.Equal(visit(e, table), []string{"version"}) && e.Value().Kind == unstable.Integer {
				version, _ = strconv.ParseInt(string(e.Value().Data), 0, 64) // the decoder reports a bad one
			}
		} else {
			table = visit(e, nil)
		}
	}
	return keys, version
}

// checkKeys is stricter than the decoder, which would let "Deny" silently replace "deny".
func (c *Config) checkKeys(keys []key) error {
	for _, k := range keys {
		if _, err := k.resolve(); err != nil {
			return fmt.Errorf("%s:%d: %w", c.File, k.line, err)
		}
	}
	return nil
}

// resolve finds the type of the setting that a key names.
func (k key) resolve() (reflect.Type, error) {
	t := reflect.TypeFor[Config]()
	for i, name := range k.path {
		if t.Kind() == reflect.Map {
			t = t.Elem()
			continue
		}
		var known []string
		var found reflect.Type
		if t.Kind() == reflect.Struct {
			for _, f := range reflect.VisibleFields(t) {
				if tag, _, _ := strings.Cut(f.Tag.Get("toml"), ","); tag != "" && tag != "-" {
					if known = append(known, tag); tag == name {
						found = f.Type
					}
				}
			}
		}
		if t = found; t != nil {
			continue
		}
		hint := status.Closest(name, known)
		if hint == "" && i == 2 && k.path[0] == "hosts" && len(k.path) == 3 {
			hint = `; a host takes ` + strings.Join(known, ", ") + `, and a name with dots is written [hosts."a.b"]`
		} else if hint == "" && len(known) > 0 {
			hint = "; known here: " + strings.Join(known, ", ")
		}
		return nil, fmt.Errorf("unknown key %q%s", strings.Join(k.path[:i+1], "."), hint)
	}
	return t, nil
}

func describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[Duration]():
		return `a duration in quotes, such as "30s"`
	case kind == reflect.Slice:
		return `a list of strings, such as ["a", "b"]`
	case kind == reflect.String:
		return "a string in quotes"
	case kind == reflect.Bool || kind == reflect.Pointer:
		return "true or false"
	case kind == reflect.Int:
		return "a whole number"
	case kind == reflect.Float64:
		return "a number"
	}
	return "a table"
}
