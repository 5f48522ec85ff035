package install

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// yamlFormat edits by lines, because the library's own output would lay the whole file out anew.
type yamlFormat struct{}

func (yamlFormat) decode(text []byte) (d document, err error) {
	err = yaml.Unmarshal(text, &d)
	return d, err
}

func (yamlFormat) put(text []byte, key string, e entry, newline string) ([]byte, error) {
	var ours bytes.Buffer
	var file yaml.Node
	encoder := yaml.NewEncoder(&ours)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(map[string]entry{name: e}), encoder.Close(), yaml.Unmarshal(text, &file)); err != nil {
		return nil, err
	}
	text = ended(text, newline)
	starts := []int{0}
	for line := range bytes.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	// start is where a line begins, counting from 1.
	start := func(line int) int { return starts[min(line, len(starts))-1] }
	var top []*yaml.Node
	if len(file.Content) > 0 {
		top = file.Content[0].Content
	}
	i := keyIndex(top, key)
	if i < 0 {
		return slices.Concat(text, []byte(key+":"+newline), block(ours.Bytes(), "  ", newline)), nil
	}
	servers, from, indent := top[i+1].Content, start(top[i].Line+1), "  "
	to := from
	if len(servers) == 0 {
		line := start(top[i].Line)
		return slices.Concat(text[:line], bytes.Replace(text[line:from], []byte(" {}"), nil, 1), block(ours.Bytes(), indent, newline), text[from:]), nil
	}
	if j := keyIndex(servers, name); j >= 0 {
		if from, to = start(servers[j].Line), len(text); j+2 < len(servers) {
			to = start(servers[j+2].Line)
		} else if i+2 < len(top) {
			to = start(top[i+2].Line)
		}
		to = max(from, withoutTrailer(text, to))
	}
	return slices.Concat(text[:from], block(ours.Bytes(), strings.Repeat(" ", servers[0].Column-1), newline), text[to:]), nil
}

// keyIndex searches a mapping's keys and values, which alternate.
func keyIndex(mapping []*yaml.Node, key string) int {
	for i := 0; i+1 < len(mapping); i += 2 {
		if mapping[i].Value == key {
			return i
		}
	}
	return -1
}
