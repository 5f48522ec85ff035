package llmtest

import "encoding/json"

func readAnthropic(c *check) {
	var body struct {
		Model, System string
		Stream        bool
		MaxTokens     int                   `json:"max_tokens"`
		Cache         struct{ Type string } `json:"cache_control"`
		Tools         []struct {
			Name, Description string
			Schema            json.RawMessage `json:"input_schema"`
		}
		Messages []struct {
			Role    string
			Content []struct {
				Type, Text, Signature, ID, Name, Content string
				Thinking                                 *string
				Input                                    json.RawMessage
				Answers                                  string `json:"tool_use_id"`
				IsError                                  bool   `json:"is_error"`
			}
		}
	}
	c.decode(&body, "/v1/messages", "X-Api-Key", Key)
	c.that(body.Model != "" && body.Stream && c.http.Header.Get("Anthropic-Version") == "2023-06-01", "a model, a stream and the API's version")
	c.System, c.MaxTokens = body.System, body.MaxTokens
	for _, t := range body.Tools {
		c.tool(t.Name, t.Schema)
	}
	for _, m := range body.Messages {
		c.that(len(m.Content) > 0, "no empty message")
		for _, b := range m.Content {
			switch b.Type {
			case "text":
				c.text(m.Role, "assistant", b.Text)
			case "thinking":
				c.that(b.Signature == seal && b.Thinking != nil && *b.Thinking == "Let me see.", "thinking as it was given")
			case "tool_use":
				c.that(m.Role == "assistant" && (m.Content[0].Type == "thinking" || !c.reasoned[b.ID]), "the assistant's calls, after their thinking")
				c.call(b.ID, b.Name, c.object(string(b.Input)))
			default:
				c.that(b.Type == "tool_result" && m.Role == "user", "results from the user")
				c.result(b.Answers, b.Content)
			}
		}
		c.that(m.Role != "user" || len(c.open) == 0, "all results in one message")
	}
}

func writeAnthropic(s *stream) {
	index := -1
	start := func(block string) {
		index++
		s.event("content_block_start", `,"index":%d,"content_block":%s`, index, block)
	}
	delta := func(kind, field, quoted string) {
		s.event("content_block_delta", `,"index":%d,"delta":{"type":%q,%q:%s}`, index, kind, field, quoted)
	}
	stop := func() { s.event("content_block_stop", `,"index":%d`, index) }
	quarter := s.Tokens / 4
	s.event("message_start", `,"message":{"type":"message","role":"assistant","content":[],"stop_reason":null,`+
		`"usage":{"input_tokens":%d,"cache_creation_input_tokens":%[1]d,"cache_read_input_tokens":%[1]d,"output_tokens":%d}}`, quarter, min(1, quarter))
	s.event("ping", "")
	start(`{"type":"thinking","thinking":"","signature":""}`)
	delta("thinking_delta", "thinking", `"Let me "`)
	delta("thinking_delta", "thinking", `"see."`)
	delta("signature_delta", "signature", encode(seal))
	stop()
	start(`{"type":"text","text":""}`)
	fail := func() { s.event("error", `,"error":{"type":"overloaded_error","message":"Overloaded"}`) }
	if !s.say(func(text string) { delta("text_delta", "text", text) }, fail) {
		return
	}
	stop()
	for i, call := range s.Calls {
		start(`{"type":"tool_use","id":` + encode(s.id(i)) + `,"name":` + encode(call.Name) + `,"input":{}}`)
		for _, half := range halves(call.Args) {
			delta("input_json_delta", "partial_json", half)
		}
		stop()
	}
	s.event("message_delta", `,"delta":{"stop_reason":%q,"stop_sequence":null},"usage":{"input_tokens":null,"output_tokens":%d}`,
		s.reason("end_turn", "tool_use", "max_tokens", "refusal"), s.Tokens-3*quarter)
	s.event("message_stop", "")
}
