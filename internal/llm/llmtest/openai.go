package llmtest

import (
	"encoding/json"
	"fmt"
)

func readResponses(c *check) {
	var body struct {
		Model, Instructions string
		Stream              bool
		Store               *bool
		MaxTokens           int `json:"max_output_tokens"`
		Tools               []struct {
			Type, Name, Description string
			Parameters              json.RawMessage
			Strict                  *bool
		}
		Input []struct {
			Type, ID, Role, Status, Name, Arguments string
			Content, Summary                        json.RawMessage
			Output                                  *string
			CallID                                  string `json:"call_id"`
			Sealed                                  string `json:"encrypted_content"`
		}
	}
	c.decode(&body, "/v1/responses", "Authorization", "Bearer "+Key)
	c.that(body.Model != "" && body.Stream && body.Store != nil && !*body.Store, "a model, a stream, and nothing stored")
	c.System, c.MaxTokens = body.Instructions, body.MaxTokens
	for _, t := range body.Tools {
		c.that(t.Type == "function" && t.Strict != nil && !*t.Strict, "functions that are not strict, since they have optional arguments")
		c.tool(t.Name, t.Parameters)
	}
	thought := false
	for _, item := range body.Input {
		switch item.Type {
		case "reasoning":
			thought = true
			c.that(item.Sealed == seal && item.Summary != nil, "reasoning as it was given")
		case "message":
			parts := []struct{ Text string }{{}}
			c.that(json.Unmarshal(item.Content, &parts[0].Text) == nil || json.Unmarshal(item.Content, &parts) == nil, "text or parts")
			c.text(item.Role, "assistant", parts[0].Text)
		case "function_call":
			c.that(thought || !c.reasoned[item.CallID], "a call's reasoning before it")
			c.call(item.CallID, item.Name, item.Arguments)
		default:
			if thought = false; item.Type != "function_call_output" || item.Output == nil {
				c.that(false, "items of a known type")
				return
			}
			c.result(item.CallID, *item.Output)
		}
	}
}

func writeResponses(s *stream) {
	index := 0
	done := func(format string, args ...any) {
		s.event("response.output_item.done", `,"output_index":%d,"item":%s`, index, fmt.Sprintf(format, args...))
		index++
	}
	s.event("response.created", `,"response":{"id":"resp_1","status":"in_progress","error":null,"incomplete_details":null,"output":[],"usage":null}`)
	done(`{"type":"reasoning","id":"rs_%d","summary":[],"encrypted_content":%q}`, s.serial, seal)
	piece := func(text string) {
		s.event("response.output_text.delta", `,"item_id":"msg_1","output_index":1,"content_index":0,"delta":%s`, text)
	}
	fail := func() {
		s.event("response.failed", `,"response":{"status":"failed","error":{"code":"server_error","message":"Overloaded"}}`)
	}
	if !s.say(piece, fail) {
		return
	}
	if s.Text != "" {
		done(`{"type":"message","id":"msg_%d","role":"assistant","status":"completed","content":[{"type":"output_text","annotations":[],"text":%s}]}`, s.serial, encode(s.Text))
	}
	for i, call := range s.Calls {
		for _, half := range halves(call.Args) {
			s.event("response.function_call_arguments.delta", `,"output_index":%d,"delta":%s`, index, half)
		}
		done(`{"type":"function_call","id":"fc_%[1]s","status":"completed","call_id":%[1]q,"name":%s,"arguments":%s}`, s.id(i), encode(call.Name), encode(call.Args))
	}
	kind, details := "response.completed", "null"
	if reason := s.reason("", "", "max_output_tokens", "content_filter"); reason != "" {
		kind, details = "response.incomplete", fmt.Sprintf(`{"reason":%q}`, reason)
	}
	s.event(kind, `,"response":{"error":null,"incomplete_details":%s,"usage":{"total_tokens":%d}}`, details, s.Tokens)
}

func readCompletions(c *check) {
	type function struct {
		Name, Description, Arguments string
		Parameters                   json.RawMessage
	}
	type typed struct {
		ID, Type string
		Function function
	}
	var body struct {
		Model     string
		Stream    bool
		MaxTokens int             `json:"max_tokens"`
		Options   map[string]bool `json:"stream_options"`
		Tools     []typed
		Messages  []struct {
			Role, Content string
			Reasoning     string  `json:"reasoning_content"`
			Calls         []typed `json:"tool_calls"`
			CallID        string  `json:"tool_call_id"`
		}
	}
	c.decode(&body, "/v1/chat/completions", "Authorization", "Bearer "+Key)
	c.that(body.Model != "" && body.Stream && body.Options["include_usage"], "a model, and a stream with its usage")
	c.MaxTokens = body.MaxTokens
	for _, t := range body.Tools {
		c.that(t.Type == "function", "functions")
		c.tool(t.Function.Name, t.Function.Parameters)
	}
	for i, m := range body.Messages {
		switch {
		case m.Role == "system" && i == 0:
			c.System = m.Content
		case m.Role == "tool":
			c.result(m.CallID, m.Content)
		case m.Content != "" || m.Calls == nil:
			c.text(m.Role, "assistant", m.Content)
		}
		for _, call := range m.Calls {
			c.that(m.Role == "assistant" && call.Type == "function" && (m.Reasoning == seal || !c.reasoned[call.ID]), "the assistant's calls, with their reasoning")
			c.call(call.ID, call.Function.Name, c.object(call.Function.Arguments))
		}
	}
}

func writeCompletions(s *stream) {
	chunk := func(finish, delta string, args ...any) {
		s.data(`{"object":"chat.completion.chunk","choices":[{"index":0,"delta":{%s},"finish_reason":%s}],"usage":null}`, fmt.Sprintf(delta, args...), finish)
	}
	fmt.Fprint(s.w, ": a comment that keeps the connection open\n\n")
	chunk("null", `"role":"assistant","content":null,"reasoning_content":%q`, seal)
	if !s.say(func(text string) { chunk("null", `"content":%s`, text) }, func() { s.data(`{"error":{"message":"Overloaded","code":503}}`) }) {
		return
	}
	for i, call := range s.Calls {
		chunk("null", `"tool_calls":[{"index":%d,"id":%q,"type":"function","function":{"name":%s,"arguments":""}}]`, i, s.id(i), encode(call.Name))
		for _, half := range halves(call.Args) {
			chunk("null", `"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, half)
		}
	}
	chunk(encode(s.reason("stop", "tool_calls", "length", "content_filter")), "")
	s.data(`{"object":"chat.completion.chunk","choices":[],"usage":{"total_tokens":%d}}`, s.Tokens)
	s.data("[DONE]")
}
