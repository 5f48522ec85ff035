package install

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

type tomlFormat struct{}

func (tomlFormat) decode(text []byte) (d document, err error) {
	err = toml.Unmarshal(text, &d)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return d, err
}

// put replaces our table where it stands, and removes the tables below it.
func (tomlFormat) put(text []byte, key string, e entry, newline string) ([]byte, error) {
	settings, err := toml.Marshal(e)
	table := block(fmt.Appendf(nil, "[%s.%s]\n%s", key, name, settings), "", newline)
	text = ended(text, newline)
	var ours [][2]int
	open := false
	var p unstable.Parser
	for p.Reset(text); p.NextExpression(); {
		header := p.Expression()
		if header.Kind != unstable.Table && header.Kind != unstable.ArrayTable {
			continue
		}
		var path []string
		start := 0
		for parts := header.Key(); parts.Next(); {
			path, start = append(path, string(parts.Node().Data)), lineStart(text, int(parts.Node().Raw.Offset))
		}
		if open {
			ours[len(ours)-1][1] = withoutTrailer(text, start)
		}
		if open = len(path) > 1 && path[0] == key && path[1] == name; open {
			ours = append(ours, [2]int{start, withoutTrailer(text, len(text))})
		}
	}
	if len(ours) == 0 {
		if len(bytes.TrimSpace(text)) > 0 {
			text = append(text, newline...)
		}
		return append(text, table...), err
	}
	for _, span := range slices.Backward(ours) {
		text = slices.Delete(text, span[0], span[1])
	}
	return slices.Insert(text, ours[0][0], table...), err
}
