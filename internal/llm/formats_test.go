package llm

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/config"
)

func TestRepliesGoBackAsTheyCame(t *testing.T) {
	for _, c := range []struct {
		name         string
		provider     config.Provider
		events, want string
	}{
		{"blocks that interleave", config.Anthropic, `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"one"}}
			{"type":"content_block_delta","index":0,"delta":{"partial_json":"{\"n\":"}}
			{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"b","name":"two"}}
			{"type":"content_block_delta","index":1,"delta":{"partial_json":"{\"n\":2}"}}
			{"type":"content_block_stop","index":1}
			{"type":"content_block_delta","index":0,"delta":{"partial_json":"1}"}}
			{"type":"content_block_stop","index":0}
			{"type":"message_stop"}`,
			`"name":"one","input":{"n":1}},{"type":"tool_use","id":"b","name":"two","input":{"n":2}}`},
		{"Ollama's name for reasoning", config.Compatible, `{"choices":[{"delta":{"reasoning":"H"}}]}
			{"choices":[{"delta":{"reasoning":"m.","content":"Yes."},"finish_reason":"stop"}]}`,
			`"content":"Yes.","reasoning":"Hm."}`},
		{"Gemini's signature", config.Compatible,
			`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"one"},"extra_content":{"google":{"thought_signature":"s"}}}]},"finish_reason":"stop"}]}`,
			`"extra_content":{"google":{"thought_signature":"s"}}`},
	} {
		m := &Model{settings: config.Model{Provider: c.provider}}
		wire, d := m.format(), &draft{say: func(string) {}, room: 100}
		for event := range strings.Lines(c.events) {
			if err := wire.take([]byte(event), d); err != nil {
				t.Fatal(c.name, err)
			}
		}
		d.Text = d.text.String()
		if _, body := wire.request(m, Request{Messages: wellFormed([]Message{d.Message})}, http.Header{}); !strings.Contains(string(raw(body)), c.want) {
			t.Errorf("%s: sent %s", c.name, raw(body))
		}
	}
}

func TestAnErrorInAList(t *testing.T) {
	body := io.NopCloser(strings.NewReader(`[{"error":{"code":400,"message":"no such field"}}]` + "\n"))
	if err := refusal(&http.Response{StatusCode: http.StatusBadRequest, Body: body}); !strings.Contains(err.Error(), "no such field") {
		t.Error(err)
	}
}
