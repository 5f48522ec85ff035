package tool

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/status"
)

// Type is an argument's type in JSON Schema.
type Type string

// Schemas are flat, because several clients refuse anything else.
const (
	String  Type = "string"
	Integer Type = "integer"
	Boolean Type = "boolean"
)

// Arg is one argument, read from a field of a tool's query. The field's tags are json (the name), help,
// and optionally default, required:"true", enum:"a,b" (for a string) and min and max (for an int).
// Any other string must have a type with a grammar, such as Path.
type Arg struct {
	Name, Help string
	Type       Type
	Default    string
	Required   bool
	Enum       []string
	Min, Max   int64

	index []int
}

// describe panics on a bad declaration, which the first test of any tool then shows.
func describe(query reflect.Type, rows int) []Arg {
	var args []Arg
	for _, f := range reflect.VisibleFields(query) {
		if f.Anonymous {
			continue
		}
		a := Arg{
			Name: f.Tag.Get("json"), Help: f.Tag.Get("help"), Type: String, Default: f.Tag.Get("default"),
			Required: f.Tag.Get("required") == "true", index: f.Index,
		}
		switch kind := f.Type.Kind(); {
		case reflect.PointerTo(f.Type).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		case kind == reflect.Bool:
			a.Type = Boolean
		case kind == reflect.Int:
			a.Type, a.Min, a.Max = Integer, bound(f.Tag.Get("min"), 0), bound(f.Tag.Get("max"), math.MaxInt32)
		case kind == reflect.String && f.Tag.Get("enum") != "":
			a.Enum = strings.Split(f.Tag.Get("enum"), ",")
		default:
			panic(fmt.Sprintf("argument %s.%s has no grammar", query, f.Name))
		}
		if f.Type == reflect.TypeFor[Limit]() {
			a.Min, a.Default = 1, strconv.Itoa(rows)
		}
		if a.Name == "" || a.Help == "" {
			panic(fmt.Sprintf("argument %s.%s needs json and help tags", query, f.Name))
		}
		args = append(args, a)
	}
	return args
}

func bound(tag string, fallback int64) int64 {
	if n, err := strconv.ParseInt(tag, 10, 64); err == nil {
		return n
	}
	return fallback
}

// Within applies the policy's row limit to the one argument that it governs.
func (a Arg) Within(maxRows int) Arg {
	if a.Name == limitArg {
		a.Max = int64(maxRows)
		a.Default = strconv.FormatInt(min(bound(a.Default, a.Max), a.Max), 10)
	}
	return a
}

// Bounded reports whether Max is worth stating.
func (a Arg) Bounded() bool { return a.Type == Integer && a.Max < math.MaxInt32 }

// Description is the help with its bounds and default, since some clients drop those from a schema.
func (a Arg) Description() string {
	text := a.Help
	if a.Bounded() {
		text += fmt.Sprintf(" %d to %d.", a.Min, a.Max)
	} else if a.Type == Integer {
		text += fmt.Sprintf(" From %d.", a.Min)
	}
	if a.Default != "" {
		text += " Default " + a.Default + "."
	}
	return text
}

func (a Arg) set(field reflect.Value, text string) error {
	switch {
	case a.Type == Boolean:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("must be true or false")
		}
		field.SetBool(b)
	case a.Type == Integer:
		// Some clients send every number as a float.
		n, err := strconv.ParseInt(strings.TrimSuffix(strings.TrimSpace(text), ".0"), 10, 64)
		if err != nil || n < a.Min || n > a.Max {
			return fmt.Errorf("must be a whole number from %d to %d", a.Min, a.Max)
		}
		field.SetInt(n)
	case a.Enum != nil:
		if text = strings.ToLower(text); !slices.Contains(a.Enum, text) {
			return fmt.Errorf("must be one of %s%s", strings.Join(a.Enum, ", "), status.Closest(text, a.Enum))
		}
		field.SetString(text)
	default:
		grammar, _ := reflect.TypeAssert[encoding.TextUnmarshaler](field.Addr())
		return grammar.UnmarshalText([]byte(text))
	}
	return nil
}
