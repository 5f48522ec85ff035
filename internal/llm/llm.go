// Package llm streams one reply from a language model, in its provider's own wire format. A key goes only to the
// configured address, and is in no error. A reply that did not end as the format says is an error, never a short reply.
package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/redact"
	"github.com/auscult/auscult/internal/render"
)

// Request is a conversation so far.
type Request struct {
	System   string
	Tools    []Tool
	Messages []Message
	// MaxTokens bounds the reply, if it is below the model's own limit.
	MaxTokens int
}

// Tool is what a model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"parameters"`
}

// Message is a person's words, or a model's with its calls and their results. The two take turns.
type Message struct {
	FromModel bool
	Text      string
	Calls     []Call

	// native is the reply in the provider's own form, with the signed reasoning that it wants back within a turn.
	native []json.RawMessage
	// reasoning is the same for Chat Completions, where it is plain text.
	reasoning plainReasoning
}

// Call is a model's request for a tool.
type Call struct {
	// ID is the provider's, if it gave one.
	ID, Name string
	// Args is what the model wrote, which may not be JSON.
	Args string
	// Result is filled in before the message is sent back.
	Result string
	Failed bool

	// extra holds the signature that Gemini wants back when it is reached through Chat Completions.
	extra json.RawMessage
}

// Reply is one answer of a model.
type Reply struct {
	Message
	// Tokens counts the request and the reply, as the provider reports them or else by their size.
	Tokens int
	// Cut is set if it reached its limit of tokens. It then has no calls, since the last may be incomplete.
	Cut bool
}

// Model is a configured model, and its key.
type Model struct {
	settings config.Model
	key      string
}

// Open reads the key, and does no other I/O.
func Open(settings config.Model) (*Model, error) {
	key, source := os.Getenv(settings.KeyEnv), "the variable "+settings.KeyEnv
	if settings.KeyFile != "" {
		// Its name is left out, in case the key itself was put there.
		const longest = 16 << 10
		if info, err := os.Stat(settings.KeyFile); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
			return nil, errors.New("its key_file is missing, or is not a small file")
		}
		data, err := os.ReadFile(settings.KeyFile)
		if err != nil {
			return nil, errors.New("its key_file cannot be read by the server's account")
		}
		if data, err = config.Text(data); err != nil {
			return nil, fmt.Errorf("its key_file: %w", err)
		}
		key, source = string(data), "its key_file"
	}
	switch key = strings.TrimSpace(key); {
	case key == "" && settings.KeyEnv != "":
		return nil, fmt.Errorf("%s is not set; set it and restart the server", source)
	case key == "" && settings.KeyFile != "":
		return nil, errors.New("its key_file is empty")
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, fmt.Errorf("%s must hold the key alone, on one line", source)
	}
	return &Model{settings, key}, nil
}

// format is one wire format. A value reads one reply.
type format interface {
	// request gives the path and the body, and sets the headers.
	request(m *Model, r Request, h http.Header) (path string, body any)
	// take reads the data of one event.
	take(data []byte, d *draft) error
}

func (m *Model) format() format {
	return map[config.Provider]format{
		config.OpenAI: &responses{}, config.Anthropic: &anthropic{}, config.Gemini: &gemini{}, config.Compatible: &completions{},
	}[m.settings.Provider]
}

// Ask gives each piece of the reply's text to say as it comes. With an error, the reply has the text that came before it.
func (m *Model) Ask(ctx context.Context, r Request, say func(string)) (Reply, error) {
	if longest := m.settings.LongestReply(); r.MaxTokens <= 0 || r.MaxTokens > longest {
		r.MaxTokens = longest
	}
	r.Messages = wellFormed(r.Messages)
	d := &draft{say: say, room: r.MaxTokens * mostBytesInToken}
	err := m.stream(ctx, r, d)
	if d.Text, d.FromModel = d.text.String(), true; d.Tokens <= 0 && (err == nil || d.Text != "") {
		d.Tokens = r.Tokens() + d.Message.Tokens()
	}
	if err != nil || d.Cut {
		d.Calls, d.native = nil, nil
	}
	if err != nil && ctx.Err() != nil {
		return d.Reply, context.Cause(ctx)
	}
	if err != nil {
		text := err.Error()
		if m.key != "" {
			text = strings.ReplaceAll(text, m.key, redact.Mark)
		}
		return d.Reply, errors.New(render.Clip(render.Escape(redact.String(text)), 600))
	}
	return d.Reply, nil
}

// A token is about three bytes of logs and tables. No sensible text has more than sixteen in each.
const bytesInToken, mostBytesInToken = 3, 16

// Estimate guesses how many tokens a text has.
func Estimate(text string) int { return (len(text) + bytesInToken - 1) / bytesInToken }

// Tokens is an estimate.
func (m Message) Tokens() int {
	n := Estimate(m.Text)
	for _, c := range m.Calls {
		n += Estimate(c.Name) + Estimate(c.Args) + Estimate(c.Result)
	}
	return n
}

// Tokens is an estimate.
func (r Request) Tokens() int {
	n := Estimate(r.System)
	for _, t := range r.Tools {
		n += Estimate(t.Description) + len(t.Schema)/bytesInToken
	}
	for _, m := range r.Messages {
		n += m.Tokens()
	}
	return n
}

// wellFormed mends the calls that a model got wrong, for which a provider would refuse every later request.
func wellFormed(messages []Message) (mended []Message) {
	count := 0
	for _, m := range messages {
		calls := m.Calls
		m.Calls = nil
		for _, c := range calls {
			if count++; c.ID == "" && m.native == nil {
				c.ID = fmt.Sprintf("c%08d", count) // some servers take nine letters and digits, and nothing else
			}
			c.Name, c.Args = nameOf(c.Name), objectOf(c.Args)
			m.Calls = append(m.Calls, c)
		}
		mended = append(mended, m)
	}
	return mended
}

func nameOf(name string) string {
	if name == "" || len(name) > 64 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != "" {
		return "unknown"
	}
	return name
}

func objectOf(args string) string {
	if !strings.HasPrefix(strings.TrimSpace(args), "{") || !json.Valid([]byte(args)) {
		return "{}"
	}
	return args
}

// raw encodes a value of one of this package's wire types.
func raw[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value) // they hold only strings, numbers and JSON that has been checked
	return data
}
