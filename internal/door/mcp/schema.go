package mcp

import (
	"encoding/json"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
)

// schema is the flat subset of JSON Schema that every client accepts.
type schema struct {
	Type       string              `json:"type"`
	Properties map[string]property `json:"properties"`
	Required   []string            `json:"required,omitempty"`
}

type property struct {
	Type        tool.Type `json:"type"`
	Description string    `json:"description"`
	Enum        []string  `json:"enum,omitempty"`
	Minimum     *int64    `json:"minimum,omitempty"`
	Maximum     *int64    `json:"maximum,omitempty"`
}

// Describe gives what any model is told of one tool, and the JSON Schema of its arguments.
func Describe(t *tool.Tool, p *policy.Policy) (description string, arguments json.RawMessage) {
	s := schema{Type: "object", Properties: map[string]property{}}
	if t.OnHost {
		if p.NeedsHost() {
			s.Required = append(s.Required, tool.HostArg)
		}
		s.Properties[tool.HostArg] = property{Type: tool.String, Description: hostHelp(p)}
	}
	for _, a := range t.Args {
		a = a.Within(p.Limits.Rows)
		prop := property{Type: a.Type, Description: a.Description(), Enum: a.Enum}
		if a.Bounded() {
			prop.Minimum, prop.Maximum = &a.Min, &a.Max
		}
		if s.Properties[a.Name] = prop; a.Required {
			s.Required = append(s.Required, a.Name)
		}
	}
	encoded, _ := json.Marshal(s) // plain strings and numbers always encode
	return strings.TrimSpace(t.Summary + " " + t.Details), encoded
}

func describe(t *tool.Tool, p *policy.Policy) *sdk.Tool {
	description, arguments := Describe(t, p)
	// A proposal changes no host, but each one is kept.
	proposes, destructive := t.Risk == tool.Change, (*bool)(nil)
	if proposes {
		destructive = new(false)
	}
	return &sdk.Tool{
		Name: t.Name, Description: description, InputSchema: arguments,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: !proposes, IdempotentHint: !proposes, DestructiveHint: destructive, OpenWorldHint: new(false)},
	}
}

// hostHelp names the hosts while that is cheaper than a call to host_list.
func hostHelp(p *policy.Policy) string {
	var names []string
	for _, t := range p.Inventory() {
		names = append(names, t.Name)
	}
	switch list := strings.Join(names, ","); {
	case len(names) == 1:
		return "Default " + list + "."
	case len(list) <= 24:
		return "Any of " + list + "."
	}
	return "Name, a,b or @group; see host_list."
}
