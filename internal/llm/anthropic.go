package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// anthropic is Anthropic's Messages API. Its blocks start in order, but their pieces may interleave.
type anthropic struct {
	blocks []*growingBlock
	usage  anthropicUsage
}

type growingBlock struct {
	anthropicBlock
	// grown is its text, thinking or input so far.
	grown strings.Builder
}

type anthropicBlock struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"`
	Signature string          `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	Answers   string          `json:"tool_use_id,omitempty"`
	Content   string          `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
}

// anthropicUsage is cumulative, and an event may give just a part of it.
type anthropicUsage struct {
	Input   int `json:"input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
	Cached  int `json:"cache_read_input_tokens"`
	Output  int `json:"output_tokens"`
}

func (*anthropic) request(m *Model, r Request, h http.Header) (string, any) {
	type function struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Schema      json.RawMessage `json:"input_schema"`
	}
	type message struct {
		Role    string            `json:"role"`
		Content []json.RawMessage `json:"content"`
	}
	body := struct {
		Model     string     `json:"model"`
		System    string     `json:"system"`
		Messages  []message  `json:"messages"`
		Tools     []function `json:"tools,omitempty"`
		MaxTokens int        `json:"max_tokens"`
		Stream    bool       `json:"stream"`
		// Each step repeats the one before, which the others cache unasked.
		Cache map[string]string `json:"cache_control"`
	}{Model: m.settings.ID, System: r.System, MaxTokens: r.MaxTokens, Stream: true, Cache: map[string]string{"type": "ephemeral"}}
	for _, t := range r.Tools {
		body.Tools = append(body.Tools, function(t))
	}
	for _, each := range r.Messages {
		var blocks, results []json.RawMessage
		if strings.TrimSpace(each.Text) != "" {
			blocks = append(blocks, raw(anthropicBlock{Type: "text", Text: each.Text}))
		}
		for _, c := range each.Calls {
			blocks = append(blocks, raw(anthropicBlock{Type: "tool_use", ID: c.ID, Name: c.Name, Input: json.RawMessage(c.Args)}))
			results = append(results, raw(anthropicBlock{Type: "tool_result", Answers: c.ID, Content: c.Result, IsError: c.Failed}))
		}
		if each.native != nil {
			blocks = each.native
		}
		if body.Messages = append(body.Messages, message{each.role("assistant"), blocks}); results != nil {
			body.Messages = append(body.Messages, message{"user", results})
		}
	}
	h.Set("X-Api-Key", m.key)
	h.Set("Anthropic-Version", "2023-06-01")
	return "/messages", body
}

func (f *anthropic) take(data []byte, d *draft) error {
	var event struct {
		Type    string
		Index   uint
		Message struct{ Usage *anthropicUsage }
		Usage   *anthropicUsage
		Block   anthropicBlock `json:"content_block"`
		Delta   struct {
			Text, Thinking, Signature string
			JSON                      string `json:"partial_json"`
			Stop                      string `json:"stop_reason"`
		}
	}
	event.Usage, event.Message.Usage = &f.usage, &f.usage
	if err := json.Unmarshal(data, &event); err != nil {
		return err
	}
	d.Tokens = f.usage.Input + f.usage.Written + f.usage.Cached + f.usage.Output
	switch delta := event.Delta; event.Type {
	case "content_block_start":
		if f.blocks = append(f.blocks, &growingBlock{anthropicBlock: event.Block}); len(f.blocks) > mostParts {
			return errTooMuch
		}
	case "content_block_delta":
		if event.Index >= uint(len(f.blocks)) {
			return errBroken
		}
		b := f.blocks[event.Index]
		d.write(delta.Text)
		b.grown.WriteString(delta.Text + delta.Thinking + delta.JSON)
		b.Signature = cmp.Or(delta.Signature, b.Signature)
	case "message_delta":
		if delta.Stop == "refusal" {
			return declined(delta.Stop)
		}
		d.Cut = d.Cut || delta.Stop == "max_tokens" || delta.Stop == "model_context_window_exceeded"
	case "message_stop":
		for _, b := range f.blocks {
			b.end(d)
		}
		d.ended, d.closed = true, true
	}
	return nil
}

func (b *growingBlock) end(d *draft) {
	switch grown := b.grown.String(); b.Type {
	case "text":
		if b.Text = grown; strings.TrimSpace(grown) == "" {
			return // it would be refused if sent back
		}
	case "thinking":
		b.Thinking = &grown
	case "tool_use":
		d.Calls = append(d.Calls, Call{ID: b.ID, Name: b.Name, Args: grown})
		b.Name, b.Input = nameOf(b.Name), json.RawMessage(objectOf(grown))
	}
	d.native = append(d.native, raw(b.anthropicBlock))
}
