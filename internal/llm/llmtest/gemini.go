package llmtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

func readGemini(c *check) {
	type function struct {
		ID, Name string
		Args     json.RawMessage
		Response struct{ Output, Error string }
	}
	type content struct {
		Role  string
		Parts []struct {
			Text, ThoughtSignature         string
			FunctionCall, FunctionResponse *function
		}
	}
	var body struct {
		SystemInstruction content
		Contents          []content
		GenerationConfig  struct{ MaxOutputTokens int }
		Tools             []struct {
			FunctionDeclarations []struct {
				Name, Description    string
				ParametersJSONSchema json.RawMessage
			}
		}
	}
	c.decode(&body, "/v1/models/scripted-1:streamGenerateContent?alt=sse", "X-Goog-Api-Key", Key)
	c.MaxTokens = body.GenerationConfig.MaxOutputTokens
	for _, part := range body.SystemInstruction.Parts {
		c.System += part.Text
	}
	for _, t := range body.Tools {
		for _, f := range t.FunctionDeclarations {
			c.tool(f.Name, f.ParametersJSONSchema)
		}
	}
	signed := true // since the user last spoke
	for _, m := range body.Contents {
		c.that(len(m.Parts) > 0, "no empty content")
		for _, part := range m.Parts {
			switch call, result := part.FunctionCall, part.FunctionResponse; {
			case call != nil:
				c.that(m.Role == "model", "calls from the model")
				signed = signed && (len(c.open) > 0 || part.ThoughtSignature == seal)
				c.call(cmp.Or(call.ID, call.Name), call.Name, c.object(string(call.Args)))
			case result != nil:
				c.that(m.Role == "user", "results from the user")
				c.result(cmp.Or(result.ID, result.Name), result.Response.Output+result.Response.Error)
			default:
				signed = signed || m.Role == "user"
				c.text(m.Role, "model", part.Text)
			}
		}
		c.that(m.Role != "user" || len(c.open) == 0, "all results in one content")
	}
	c.that(signed, "the thought signature on the first call of each step of this turn")
}

func writeGemini(s *stream) {
	chunk := func(part, more string) {
		s.data(`{"candidates":[{"content":{"role":"model","parts":[%s]}%s}],"usageMetadata":{"totalTokenCount":%d}}`, part, more, s.Tokens)
	}
	fail := func() { s.data(`{"error":{"code":503,"message":"Overloaded","status":"UNAVAILABLE"}}`) }
	if !s.say(func(text string) { chunk(`{"text":`+text+"}", "") }, fail) {
		return
	}
	// Arguments are an object on this wire, so the provider itself reports those that are not.
	if slices.ContainsFunc(s.Calls, func(call Call) bool { return !json.Valid([]byte(call.Args)) }) {
		chunk("", `,"finishReason":"MALFORMED_FUNCTION_CALL"`)
		return
	}
	signature := fmt.Sprintf(`,"thoughtSignature":%q`, seal)
	for _, call := range s.Calls {
		chunk(fmt.Sprintf(`{"functionCall":{"name":%s,"args":%s}%s}`, encode(call.Name), call.Args, signature), "")
		signature = ""
	}
	chunk(`{"text":""`+signature+"}", `,"finishReason":`+encode(s.reason("STOP", "STOP", "MAX_TOKENS", "SAFETY")))
}
