package web

import (
	"encoding/json"
	"html/template"
	"net/http"

	"github.com/auscult/auscult/internal/door/chat"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/prose"
	"github.com/auscult/auscult/internal/tool"
)

// entryView is an entry, as the template "chat-entry" shows it.
type entryView struct{ chat.Entry }

// Plain is the text with nothing hidden in it.
func (e entryView) Plain() string { return prose.Visible(e.Text) }

// Prose is the text with its paragraphs, lists and code.
func (e entryView) Prose() []prose.Node { return prose.Parse(e.Text) }

// Answer is a result's.
func (e entryView) Answer() (a answer, err error) {
	err = json.Unmarshal(e.Shown, &a)
	return a, err
}

// turnStream sends a turn to chat.js, as one line of JSON for each event.
type turnStream struct {
	visit        *visit
	conversation string
	began        bool
}

// turnEvent has one field set. Only Entry is markup.
type turnEvent struct {
	Conversation string        `json:"conversation,omitempty"`
	Say          string        `json:"say,omitempty"`
	Calling      string        `json:"calling,omitempty"`
	Entry        template.HTML `json:"entry,omitempty"`
}

// send ignores a browser that has left, which can read the entries later.
func (s *turnStream) send(event turnEvent) {
	w := s.visit.w
	if !s.began {
		s.began = true
		w.Header().Set("Content-Type", "application/x-ndjson")
		w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold it back
		s.send(turnEvent{Conversation: s.conversation})
	}
	_ = json.NewEncoder(w).Encode(event)
	_ = http.NewResponseController(w).Flush()
}

func (s *turnStream) Present(args []tool.Field, reply engine.Reply) (json.RawMessage, error) {
	return json.Marshal(s.visit.console.answerOf(args, reply))
}

func (s *turnStream) Say(piece string)    { s.send(turnEvent{Say: prose.Visible(piece)}) }
func (s *turnStream) Calling(name string) { s.send(turnEvent{Calling: name}) }

func (s *turnStream) Show(e chat.Entry) {
	markup, err := s.visit.console.markup("chat-entry", entryView{e})
	if err != nil {
		s.visit.console.server.Options().Log.Error("a chat entry cannot be shown", "error", err)
		return
	}
	s.send(turnEvent{Entry: markup})
}
