package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// completions is the Chat Completions API, as local servers and gateways imitate it.
type completions struct {
	calls                       []*growingCall
	reasoning, reasoningContent strings.Builder
}

// plainReasoning goes back under the name by which it came: Ollama and vLLM use the first, DeepSeek the second.
type plainReasoning struct {
	Reasoning        string `json:"reasoning,omitempty"`
	ReasoningContent string `json:"reasoning_content,omitempty"`
}

type growingCall struct {
	index    int
	id, name string
	args     strings.Builder
	extra    json.RawMessage
}

type completionsMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	plainReasoning
	Calls  []completionsCall `json:"tool_calls,omitempty"`
	CallID string            `json:"tool_call_id,omitempty"`
}

type completionsCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

func (*completions) request(m *Model, r Request, h http.Header) (string, any) {
	type function struct {
		Type     string `json:"type"`
		Function Tool   `json:"function"`
	}
	body := struct {
		Model     string               `json:"model"`
		Messages  []completionsMessage `json:"messages"`
		Tools     []function           `json:"tools,omitempty"`
		MaxTokens int                  `json:"max_tokens"`
		Stream    bool                 `json:"stream"`
		Options   map[string]bool      `json:"stream_options"`
	}{
		Model: m.settings.ID, Messages: []completionsMessage{{Role: "system", Content: r.System}},
		MaxTokens: r.MaxTokens, Stream: true, Options: map[string]bool{"include_usage": true},
	}
	for _, t := range r.Tools {
		body.Tools = append(body.Tools, function{"function", t})
	}
	for _, message := range r.Messages {
		said := completionsMessage{Role: message.role("assistant"), Content: message.Text, plainReasoning: message.reasoning}
		var results []completionsMessage
		for _, c := range message.Calls {
			call := completionsCall{ID: c.ID, Type: "function", Extra: c.extra}
			call.Function.Name, call.Function.Arguments = c.Name, c.Args
			said.Calls, results = append(said.Calls, call), append(results, completionsMessage{Role: "tool", Content: c.Result, CallID: c.ID})
		}
		body.Messages = append(append(body.Messages, said), results...)
	}
	if m.key != "" {
		h.Set("Authorization", "Bearer "+m.key)
	}
	return "/chat/completions", body
}

func (f *completions) take(data []byte, d *draft) error {
	var chunk struct {
		Choices []struct {
			Delta struct {
				Content, Refusal string
				plainReasoning
				Calls []struct {
					completionsCall
					Index int
				} `json:"tool_calls"`
			}
			Finish string `json:"finish_reason"`
		}
		Usage struct {
			Total int `json:"total_tokens"`
		}
	}
	if err := json.Unmarshal(data, &chunk); err != nil {
		return err
	}
	if d.Tokens = cmp.Or(chunk.Usage.Total, d.Tokens); len(chunk.Choices) == 0 || d.ended {
		return nil
	}
	choice := chunk.Choices[0]
	d.write(choice.Delta.Content + choice.Delta.Refusal)
	f.reasoning.WriteString(choice.Delta.Reasoning)
	f.reasoningContent.WriteString(choice.Delta.ReasoningContent)
	for _, piece := range choice.Delta.Calls {
		call := f.callAt(piece.Index, piece.ID)
		if len(f.calls) > mostParts {
			return errTooMuch
		}
		call.name = cmp.Or(call.name, piece.Function.Name)
		if call.args.WriteString(piece.Function.Arguments); bytes.HasPrefix(piece.Extra, []byte("{")) {
			call.extra = piece.Extra
		}
	}
	switch choice.Finish {
	case "":
		return nil
	case "content_filter":
		return declined(choice.Finish)
	case "error", "abort":
		return errBroken
	}
	d.ended, d.Cut = true, d.Cut || choice.Finish == "length"
	for _, c := range f.calls {
		d.Calls = append(d.Calls, Call{ID: c.id, Name: c.name, Args: c.args.String(), extra: c.extra})
	}
	d.reasoning = plainReasoning{f.reasoning.String(), f.reasoningContent.String()}
	return nil
}

// callAt finds the call that a piece continues. Some servers give every call the index 0, and only the IDs differ.
func (f *completions) callAt(index int, id string) *growingCall {
	for _, c := range slices.Backward(f.calls) {
		if c.index == index && (id == "" || id == c.id) {
			return c
		}
	}
	f.calls = append(f.calls, &growingCall{index: index, id: id})
	return f.calls[len(f.calls)-1]
}
