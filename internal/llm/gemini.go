package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
)

// gemini is the Gemini API's generateContent. Within a turn it refuses a call that comes back without its thought signature.
type gemini struct {
	// pending is the text since the last part that had to be kept as it came.
	pending strings.Builder
}

type geminiPart struct {
	Text      string          `json:"text,omitempty"`
	Thought   bool            `json:"thought,omitempty"`
	Signature string          `json:"thoughtSignature,omitempty"`
	Call      *geminiFunction `json:"functionCall,omitempty"`
	Result    *geminiFunction `json:"functionResponse,omitempty"`
}

type geminiFunction struct {
	ID       string            `json:"id,omitempty"`
	Name     string            `json:"name"`
	Args     json.RawMessage   `json:"args,omitempty"`
	Response map[string]string `json:"response,omitempty"`
}

type geminiContent struct {
	Role  string            `json:"role,omitempty"`
	Parts []json.RawMessage `json:"parts"`
}

func (*gemini) request(m *Model, r Request, h http.Header) (string, any) {
	type function struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Schema      json.RawMessage `json:"parametersJsonSchema"`
	}
	body := struct {
		System   geminiContent           `json:"systemInstruction"`
		Contents []geminiContent         `json:"contents"`
		Tools    []map[string][]function `json:"tools,omitempty"`
		Config   map[string]int          `json:"generationConfig"`
	}{System: geminiContent{Parts: []json.RawMessage{raw(geminiPart{Text: r.System})}}, Config: map[string]int{"maxOutputTokens": r.MaxTokens}}
	var functions []function
	for _, t := range r.Tools {
		functions = append(functions, function(t))
	}
	if functions != nil {
		body.Tools = []map[string][]function{{"functionDeclarations": functions}}
	}
	for _, each := range r.Messages {
		var parts, results []json.RawMessage
		if each.Text != "" {
			parts = append(parts, raw(geminiPart{Text: each.Text}))
		}
		for _, c := range each.Calls {
			kind := "output"
			if c.Failed {
				kind = "error"
			}
			parts = append(parts, raw(geminiPart{Call: &geminiFunction{ID: c.ID, Name: c.Name, Args: json.RawMessage(c.Args)}}))
			results = append(results, raw(geminiPart{Result: &geminiFunction{ID: c.ID, Name: c.Name, Response: map[string]string{kind: c.Result}}}))
		}
		if each.native != nil {
			parts = each.native
		}
		if body.Contents = append(body.Contents, geminiContent{each.role("model"), parts}); results != nil {
			body.Contents = append(body.Contents, geminiContent{"user", results})
		}
	}
	h.Set("X-Goog-Api-Key", m.key)
	return "/models/" + url.PathEscape(strings.TrimPrefix(m.settings.ID, "models/")) + ":streamGenerateContent?alt=sse", body
}

func (f *gemini) take(data []byte, d *draft) error {
	var chunk struct {
		Candidates []struct {
			Content      geminiContent
			FinishReason string
		}
		PromptFeedback struct{ BlockReason string }
		UsageMetadata  struct{ TotalTokenCount int }
	}
	if err := json.Unmarshal(data, &chunk); err != nil {
		return err
	}
	if d.Tokens = cmp.Or(chunk.UsageMetadata.TotalTokenCount, d.Tokens); chunk.PromptFeedback.BlockReason != "" {
		return declined(chunk.PromptFeedback.BlockReason)
	}
	if len(chunk.Candidates) == 0 {
		return nil
	}
	for _, native := range chunk.Candidates[0].Content.Parts {
		var part geminiPart
		if err := json.Unmarshal(native, &part); err != nil {
			return err
		}
		if part.Thought {
			part.Text = ""
		}
		if d.write(part.Text); part.Call == nil && part.Signature == "" {
			f.pending.WriteString(part.Text)
			continue
		}
		if call := part.Call; call != nil {
			d.Calls = append(d.Calls, Call{ID: call.ID, Name: call.Name, Args: string(call.Args)})
			call.Name = nameOf(call.Name)
			native = raw(part)
		}
		f.flush(d)
		d.native = append(d.native, native)
	}
	switch reason := chunk.Candidates[0].FinishReason; reason {
	case "":
	case "STOP", "MAX_TOKENS":
		f.flush(d)
		d.ended, d.Cut = true, d.Cut || reason == "MAX_TOKENS"
	case "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS":
		return errors.New("the model made a malformed tool call, so nothing was run; try again")
	default:
		return declined(reason)
	}
	return nil
}

func (f *gemini) flush(d *draft) {
	if f.pending.Len() > 0 {
		d.native = append(d.native, raw(geminiPart{Text: f.pending.String()}))
		f.pending.Reset()
	}
}
