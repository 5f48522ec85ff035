package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonFormat allows comments and trailing commas.
type jsonFormat struct{}

func (jsonFormat) decode(text []byte) (d document, err error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return document{}, nil
	}
	// hujson recurses without a limit, and an overflow of the stack cannot be recovered from.
	const deepest = 10_000
	depth := 0
	for _, c := range text {
		switch c {
		case '[', '{':
			if depth++; depth > deepest {
				return nil, fmt.Errorf("its brackets nest more than %d deep", deepest)
			}
		case ']', '}':
			depth--
		}
	}
	if text, err = hujson.Standardize(append(bytes.Clone(text), '\n')); err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &d)
	return d, err
}

func (jsonFormat) put(text []byte, key string, e entry, newline string) ([]byte, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}" + newline)
	}
	root, err := hujson.Parse(append(bytes.Clone(text), '\n')) // a last comment needs its line ended
	if err != nil {
		return nil, err
	}
	unit := "  "
	if top, ok := root.Value.(*hujson.Object); ok && len(top.Members) > 0 {
		at := top.Members[0].Name.StartOffset
		if lead := text[lineStart(text, at):at]; len(lead) > 0 && len(bytes.TrimSpace(lead)) == 0 {
			unit = string(lead)
		}
	}
	j := jsonText{text, unit, newline}
	servers, whole := root.Find("/"+key), map[string]entry{name: e}
	switch {
	case servers == nil:
		return insert(j, &root, 1, key, whole)
	case servers.Value.Kind() != '{':
		return replace(j, servers, 1, whole)
	case servers.Find("/"+name) == nil:
		return insert(j, servers, 2, name, e)
	}
	return replace(j, servers.Find("/"+name), 2, e)
}

// jsonText is a file and its layout.
type jsonText struct {
	text          []byte
	unit, newline string
}

func encode[V entry | map[string]entry](j jsonText, depth int, value V) ([]byte, error) {
	text, err := json.MarshalIndent(value, strings.Repeat(j.unit, depth), j.unit)
	return bytes.ReplaceAll(text, []byte("\n"), []byte(j.newline)), err
}

func replace[V entry | map[string]entry](j jsonText, old *hujson.Value, depth int, value V) ([]byte, error) {
	text, err := encode(j, depth, value)
	return slices.Concat(j.text[:old.StartOffset], text, j.text[old.EndOffset:]), err
}

// insert puts the member first, where no neighbour needs a comma, after any comment on the line of the brace.
func insert[V entry | map[string]entry](j jsonText, into *hujson.Value, depth int, key string, value V) ([]byte, error) {
	object, ok := into.Value.(*hujson.Object)
	if !ok {
		return nil, fmt.Errorf("no object to hold %s", key)
	}
	text, err := encode(j, depth, value)
	at, space, tail := into.StartOffset+1, object.AfterExtra, ""
	if len(object.Members) > 0 {
		space, tail = object.Members[0].Name.BeforeExtra, ","
	}
	if line, _, broken := bytes.Cut(space, []byte(j.newline)); broken && !bytes.Contains(line, []byte("/*")) {
		at += len(line)
	} else if tail == "" {
		tail = j.newline + strings.Repeat(j.unit, depth-1)
	}
	member := fmt.Appendf(nil, "%s%s%q: %s%s", j.newline, strings.Repeat(j.unit, depth), key, text, tail)
	return slices.Concat(j.text[:at], member, j.text[at:]), err
}
