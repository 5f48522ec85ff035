// Package llmtest is a scripted provider on loopback. It speaks each wire format, shares no code with package llm,
// and fails the test on a request that breaks the format's rules.
package llmtest

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/auscult/auscult/internal/config"
)

// Key is the only one that a Server accepts. Redaction would not recognise it.
const Key = "plumbwhistlemarrow"

// Step is the answer to one request.
type Step struct {
	Text  string
	Calls []Call
	// Tokens is the usage that is reported, if any.
	Tokens int
	// Wait holds the stream after the text, until it is closed or the client leaves.
	Wait chan struct{}
	// End is how the stream ends after the text.
	End End
	// Status refuses the request, with Text as the message and Header beside it.
	Status int
	Header http.Header
	// Raw is the whole stream, in place of all the above.
	Raw string
}

// End is a way to end a stream.
type End int

// The ends.
const (
	Complete End = iota
	// Length is the limit of tokens, and Filtered a refusal.
	Length
	Filtered
	// Failure is an error event, Silence the body's end without any, and Reset a connection that is cut.
	Failure
	Silence
	Reset
)

// Call is a tool and its arguments, which need not be JSON.
type Call struct{ Name, Args string }

// Say is a step of words alone.
func Say(text string) Step { return Step{Text: text} }

// Use is a step of one call, with names and values in turn.
func Use(tool string, args ...string) Step {
	values := map[string]string{}
	for pair := range slices.Chunk(args, 2) {
		values[pair[0]] = pair[1]
	}
	return Step{Calls: []Call{{tool, encode(values)}}}
}

// Request is what a client asked, whatever the format.
type Request struct {
	Body, System string
	Tools        []string
	MaxTokens    int
	// Lines is the conversation: "user: TEXT", "model: TEXT", "call: NAME ARGS" and "result: TEXT".
	Lines []string
}

// Server is one provider.
type Server struct {
	// Model is the configuration that reaches it.
	Model config.Model

	t        testing.TB
	mu       sync.Mutex
	script   []Step
	requests []Request
	// reasoned holds the IDs of the calls that it has made, which come back with their reasoning.
	reasoned map[string]bool
}

// Start serves the steps in turn, until the test ends.
func Start(t testing.TB, provider config.Provider, steps ...Step) *Server {
	t.Helper()
	s := &Server{t: t, script: steps, reasoned: map[string]bool{}}
	web := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() { web.CloseClientConnections(); web.Close() })
	s.Model = config.Model{Provider: provider, ID: "scripted-1", URL: web.URL + "/v1", KeyFile: filepath.Join(t.TempDir(), "provider.txt")}
	if err := os.WriteFile(s.Model.KeyFile, []byte(Key+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return s
}

// Config is the table [models.NAME].
func (s *Server) Config(name string) string {
	m := s.Model
	return fmt.Sprintf("\n[models.%s]\nprovider = %q\nmodel = %q\nurl = %q\nkey_file = %q\n", name, m.Provider, m.ID, m.URL, m.KeyFile)
}

// Then adds to the script.
func (s *Server) Then(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, steps...)
}

// Requests are those so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last is the latest request.
func (s *Server) Last() Request {
	s.t.Helper()
	all := s.Requests()
	if len(all) == 0 {
		s.t.Fatal("the provider was asked nothing")
	}
	return all[len(all)-1]
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // one that was cut short is not JSON
	f := map[config.Provider]format{
		config.OpenAI: {readResponses, writeResponses}, config.Compatible: {readCompletions, writeCompletions},
		config.Anthropic: {readAnthropic, writeAnthropic}, config.Gemini: {readGemini, writeGemini},
	}[s.Model.Provider]
	s.mu.Lock()
	c := &check{Request: Request{Body: string(body)}, http: r, reasoned: s.reasoned}
	c.that(r.Method == http.MethodPost && r.Header.Get("Content-Type") == "application/json", "a POST of JSON")
	f.read(c)
	c.end()
	c.that(len(s.script) > 0, "a step left in the script")
	step := Step{Status: http.StatusBadRequest, Text: strings.Join(c.faults, "; ")}
	if s.requests = append(s.requests, c.Request); c.faults == nil {
		step, s.script = s.script[0], s.script[1:]
	} else if r.Context().Err() == nil {
		s.t.Errorf("the %s provider wants %s, in:\n%s", s.Model.Provider, step.Text, body)
	}
	out := &stream{Step: step, w: w, r: r, serial: len(s.requests)}
	s.reasoned[out.id(0)] = true
	s.mu.Unlock()

	if step.Status != 0 {
		maps.Copy(w.Header(), step.Header)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(step.Status)
		fmt.Fprintf(w, `{"error":{"message":%s}}`, encode(step.Text))
		return
	}
	if w.Header().Set("Content-Type", "text/event-stream; charset=utf-8"); step.Raw != "" {
		fmt.Fprint(w, step.Raw)
		return
	}
	f.write(out)
}

type format struct {
	read  func(*check)
	write func(*stream)
}

func encode[T any](value T) string {
	data, _ := json.Marshal(value) // strings always encode
	return string(data)
}
