package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
)

// responses is OpenAI's Responses API. Its reasoning models refuse tools in the older Chat Completions.
type responses struct {
	// unfit is set by reasoning that came without its encrypted content, and so cannot be sent back.
	unfit bool
}

type responsesItem struct {
	Type      string  `json:"type"`
	Role      string  `json:"role,omitempty"`
	Content   string  `json:"content,omitempty"`
	CallID    string  `json:"call_id,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments string  `json:"arguments,omitempty"`
	Output    *string `json:"output,omitempty"`
}

func (*responses) request(m *Model, r Request, h http.Header) (string, any) {
	type function struct {
		Tool
		Type string `json:"type"`
		// Strict would make every argument required.
		Strict bool `json:"strict"`
	}
	body := struct {
		Model        string            `json:"model"`
		Instructions string            `json:"instructions"`
		Input        []json.RawMessage `json:"input"`
		Tools        []function        `json:"tools,omitempty"`
		MaxTokens    int               `json:"max_output_tokens"`
		Stream       bool              `json:"stream"`
		// Store, unless it is false, has OpenAI keep the conversation.
		Store bool `json:"store"`
	}{Model: m.settings.ID, Instructions: r.System, MaxTokens: r.MaxTokens, Stream: true}
	for _, t := range r.Tools {
		body.Tools = append(body.Tools, function{Tool: t, Type: "function"})
	}
	add := func(item responsesItem) { body.Input = append(body.Input, raw(item)) }
	for _, message := range r.Messages {
		if body.Input = append(body.Input, message.native...); message.native == nil {
			if message.Text != "" {
				add(responsesItem{Type: "message", Role: message.role("assistant"), Content: message.Text})
			}
			for _, c := range message.Calls {
				add(responsesItem{Type: "function_call", CallID: c.ID, Name: c.Name, Arguments: c.Args})
			}
		}
		for _, c := range message.Calls {
			add(responsesItem{Type: "function_call_output", CallID: c.ID, Output: &c.Result})
		}
	}
	h.Set("Authorization", "Bearer "+m.key)
	return "/responses", body
}

func (m Message) role(model string) string {
	if m.FromModel {
		return model
	}
	return "user"
}

func (f *responses) take(data []byte, d *draft) error {
	var event struct {
		Type, Delta string
		Item        json.RawMessage
		Response    struct {
			Error      struct{ Message string }
			Incomplete struct{ Reason string } `json:"incomplete_details"`
			Usage      struct {
				Total int `json:"total_tokens"`
			}
		}
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return err
	}
	switch event.Type {
	case "response.output_text.delta", "response.refusal.delta":
		d.write(event.Delta)
	case "response.output_item.done":
		var item struct {
			Type, Name, Arguments string
			CallID                string `json:"call_id"`
			Sealed                string `json:"encrypted_content"`
		}
		if err := json.Unmarshal(event.Item, &item); err != nil {
			return err
		}
		if item.Type == "function_call" {
			d.Calls = append(d.Calls, Call{ID: item.CallID, Name: item.Name, Args: item.Arguments})
			if name := nameOf(item.Name); name != item.Name {
				event.Item = raw(responsesItem{Type: item.Type, CallID: item.CallID, Name: name, Arguments: objectOf(item.Arguments)})
			}
		}
		d.native, f.unfit = append(d.native, event.Item), f.unfit || item.Type == "reasoning" && item.Sealed == ""
	case "response.failed":
		return failed(cmp.Or(event.Response.Error.Message, "it gave no reason"))
	case "response.completed", "response.incomplete":
		reason := event.Response.Incomplete.Reason
		d.Tokens, d.Cut, d.ended, d.closed = event.Response.Usage.Total, event.Type == "response.incomplete", true, true
		if f.unfit {
			d.native = nil
		}
		if reason == "content_filter" {
			return declined(reason)
		}
	}
	return nil
}
