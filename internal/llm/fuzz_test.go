package llm

import (
	"bytes"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/auscult/auscult/internal/config"
)

// FuzzEvents checks that whatever a provider sends can be read without a panic, and sent back.
func FuzzEvents(f *testing.F) {
	f.Add([]byte(`{"type":"response.output_item.done","item":{"type":"function_call","name":"a","arguments":"{"}}` + "\n" + `{"type":"response.completed"}`))
	f.Add([]byte(`{"choices":[{"delta":{"reasoning_content":"a","tool_calls":[{"index":-1,"function":{"arguments":"["}}]},"finish_reason":"stop"}]}`))
	f.Add([]byte(`{"type":"content_block_start","content_block":{"type":"tool_use"}}` + "\n" + `{"type":"content_block_stop","usage":null}`))
	f.Add([]byte(`{"candidates":[{"content":{"parts":[null,{"functionCall":{"args":1}}]},"finishReason":"STOP"}]}`))
	f.Fuzz(func(t *testing.T, events []byte) {
		for _, p := range config.Providers() {
			m := &Model{settings: config.Model{Provider: p}}
			wire, d := m.format(), &draft{say: func(string) {}, room: 100}
			for data := range bytes.Lines(events) {
				if complaint(data) != "" || wire.take(data, d) != nil {
					break
				}
			}
			_, body := wire.request(m, Request{Messages: wellFormed([]Message{d.Message})}, http.Header{})
			if _, err := json.Marshal(body); err != nil {
				t.Errorf("%s: %v", p, err)
			}
		}
	})
}
