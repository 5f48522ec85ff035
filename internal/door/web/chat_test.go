package web_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/door/web/webtest"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/llm/llmtest"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/server"
)

// turn is a chat turn's stream.
type turn struct {
	t     *testing.T
	lines *bufio.Reader
	// id is the conversation, said the model's words so far, and shown the entries' markup.
	id, said, shown string
}

// begin reads up to the conversation's ID.
func begin(t *testing.T, v *webtest.Visitor, model, conversation, question string) *turn {
	t.Helper()
	resp := v.Do(http.MethodPost, "/chat/turn", "model", model, "conversation", conversation, "question", question)
	t.Cleanup(func() { resp.Body.Close() })
	if resp.StatusCode != ok {
		why, _ := io.ReadAll(resp.Body)
		t.Fatalf("%s: %s", resp.Status, why)
	}
	s := &turn{t: t, lines: bufio.NewReader(resp.Body)}
	s.next()
	return s
}

func (s *turn) next() bool {
	var event struct{ Conversation, Say, Entry string }
	line, err := s.lines.ReadBytes('\n')
	if err == nil && json.Unmarshal(line, &event) != nil {
		s.t.Fatalf("not an event: %s", line)
	}
	s.id, s.said, s.shown = s.id+event.Conversation, s.said+event.Say, s.shown+event.Entry
	return err == nil
}

// hear reads until the model has said a text.
func (s *turn) hear(text string) *turn {
	s.t.Helper()
	for !strings.Contains(s.said, text) {
		if !s.next() {
			s.t.Fatalf("never heard %q: %s", text, s.shown)
		}
	}
	return s
}

// want reads to the end, and looks for texts in their order.
func (s *turn) want(texts ...string) *turn {
	s.t.Helper()
	for s.next() {
	}
	rest := html.UnescapeString(s.shown)
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			s.t.Fatalf("want %q of %q in:\n%s", text, texts, s.shown)
		}
	}
	return s
}

func wantLines(t *testing.T, r llmtest.Request, starts ...string) {
	t.Helper()
	if !slices.EqualFunc(r.Lines, starts, strings.HasPrefix) {
		t.Errorf("want %q, got %q", starts, r.Lines)
	}
}

func held(text string) llmtest.Step { return llmtest.Step{Text: text, Wait: make(chan struct{})} }

func TestChatCallsToolsAsThePersonWithEachProvider(t *testing.T) {
	t.Parallel()
	settings, providers := "[hosts.web1]\n[hosts.db1]\n[roles.web]\nhosts = ['web1']\ntools = ['system_info']\n", map[string]*llmtest.Server{}
	for _, kind := range config.Providers() {
		providers[string(kind)] = llmtest.Start(t, kind)
		settings += providers[string(kind)].Config(string(kind))
	}
	r := start(t, settings)
	bob, id := r.Person("bob", "web"), ""
	var before []string
	// One conversation goes from each provider to the next.
	for _, kind := range config.Providers() {
		name, p := string(kind), providers[string(kind)]
		p.Then(llmtest.Step{Text: "Looking.", Tokens: 100, Calls: []llmtest.Call{
			{Name: "system_info", Args: `{"host":"web1"}`}, {Name: "system_info", Args: `{"host":"db1"}`}, {Name: "process_list", Args: `{"host":"web1"}`},
		}}, llmtest.Step{Text: "It is **fine**.", Tokens: 200})
		s := begin(t, bob, name, id, "How is web1?").want("How is web1?", "Looking.", "kernel", "denied", "denied", "<b>fine</b>", "2 steps · 300 tokens")
		if id = s.id; s.said != "Looking.It is **fine**." || !slices.Equal(p.Last().Tools, []string{"system_info", "host_list"}) {
			t.Errorf("%s said %q, with the tools %q", name, s.said, p.Last().Tools)
		}
		before = append(before, "user: How is web1?", "model: Looking.", "call: system_info", "call: system_info", "call: process_list", "result: web1", "result: ", "result: ")
		wantLines(t, p.Last(), before...)
		before = append(before, "model: It is **fine**.")
		bob.Get("/chat/"+id).Want(ok, s.shown, "<option selected>"+name+"<")
	}
	calls := r.Records(audit.Filter{Kind: audit.Outcome, User: "bob"})
	var got []string
	for _, c := range calls[:4] {
		got = append(got, fmt.Sprintf("%s %s %s %s", c.Door, c.Client, c.Tool, c.Status))
	}
	want := []string{"web  chat turn ok", "chat openai-compatible process_list denied", "chat openai-compatible system_info denied", "chat openai-compatible system_info ok"}
	if len(calls) != 16 || !slices.Equal(got, want) {
		t.Errorf("%d records, ending in %q", len(calls), got)
	}
}

func TestChatWithoutAKeySaysHowToEnableIt(t *testing.T) {
	t.Parallel()
	r, p := start(t, "[hosts.web1]"), llmtest.Start(t, config.OpenAI)
	alice := r.Person("alice", "viewer")
	alice.Get("/chat").Want(ok, "Chat is off", "[models.main]").Lacks(`id="ask"`)
	alice.Post("/chat/turn", "model", "gpt", "question", "Why?").Want(http.StatusBadRequest, "no such model")
	if err := os.Remove(p.Model.KeyFile); err != nil || r.Configure("[hosts.web1]"+p.Config("gpt")) != nil {
		t.Fatal("a missing key must not stop the server", err)
	}
	alice.Get("/chat").Want(ok, "Chat is off", "gpt cannot be used: its key_file is missing")
	alice.Post("/chat/turn", "model", "gpt", "question", "Why?").Want(http.StatusBadRequest, "key_file is missing")
	alice.Post("/call", "tool", "system_info", "arg.host", "web1").Want(ok, "kernel")
}

func TestChatFaultsLoseNothingAndShowNoKey(t *testing.T) {
	t.Parallel()
	for _, kind := range config.Providers() {
		t.Run(string(kind), func(t *testing.T) {
			p := llmtest.Start(t, kind)
			log, err := os.Create(filepath.Join(t.TempDir(), "log"))
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { log.Close() })
			r := webtest.Start(t, "[hosts.web1]"+p.Config("m"), server.Options{
				Log:     slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
				Connect: func(*policy.Target) (host.System, error) { return machine(t), nil },
			})
			alice := r.Person("alice", "viewer")
			p.Then(llmtest.Use("system_info"), llmtest.Step{Status: 429, Text: "Too fast, " + llmtest.Key, Header: http.Header{"Retry-After": {"20"}}})
			id := begin(t, alice, "m", "", "one, with password=hunter2hunter2").want("kernel", "alert", "rate limit", "in 20s", "Try again").id
			p.Then(llmtest.Step{Text: "Half a", End: llmtest.Reset}, llmtest.Say(" "))
			begin(t, alice, "m", id, "two").want("Half a", "broke off")
			begin(t, alice, "m", id, "three").want("reply was empty")
			p.Then(llmtest.Use("no such", "a", "b"), llmtest.Step{Calls: []llmtest.Call{{Name: "system_info", Args: `{"host":`}}})
			if kind == config.Gemini {
				begin(t, alice, "m", id, "four").want("no tool", "malformed tool call")
			} else {
				p.Then(llmtest.Say("Sorry."))
				begin(t, alice, "m", id, "four").want("no tool", "arguments must be a JSON object", "Sorry.")
			}
			p.Then(llmtest.Say("At last."))
			begin(t, alice, "m", id, "five").want("At last.")
			last := p.Last()
			last.Lines = last.Lines[:10]
			wantLines(t, last, "user: one, with password=[redacted]", "call: system_info", "result: web1", "model: (this turn ended",
				"user: two", "model: Half a", "user: three", "model: (this turn ended", "user: four", "call: unknown")

			page := alice.Get("/chat/"+id).Want(ok, "kernel", "rate limit", "Half a", "At last.")
			logged, _ := os.ReadFile(log.Name())
			all := fmt.Sprint(page.Body, string(logged), r.Records(audit.Filter{}), last.Body)
			if len(logged) == 0 || strings.Contains(all, llmtest.Key) || strings.Contains(all, "hunter2") {
				t.Errorf("a secret shows in:\n%s", all)
			}
		})
	}
}

func TestChatCaps(t *testing.T) {
	t.Parallel()
	p, use := llmtest.Start(t, config.Anthropic), llmtest.Use("host_list")
	r := start(t, "chat = {steps = 2, tokens = 20000}\n[hosts.web1]"+p.Config("m"))
	alice := r.Person("alice", "viewer")
	p.Then(use, use)
	begin(t, alice, "m", "", "steps").want("host_list", "host_list", "limit of 2 steps", "Go on")

	use.Tokens = 8000
	p.Then(use, llmtest.Step{Text: "It is", End: llmtest.Length, Calls: use.Calls})
	s := begin(t, alice, "m", "", "reply").want("host_list", "It is", "cut off at its limit of tokens")
	if left := p.Last().MaxTokens; left > 4000 || strings.Count(s.shown, "<article") != 1 {
		t.Errorf("the last reply could have %d tokens:\n%s", left, s.shown)
	}
	use.Tokens = 10000
	p.Then(use, llmtest.Step{Calls: slices.Repeat(use.Calls, 17)})
	begin(t, alice, "m", "", "tokens").want("host_list", "limit of 20000 tokens", "1 step")
	begin(t, alice, "m", "", "calls").want("17 calls at once, so none was run")

	alice.Post("/chat/turn", "model", "m", "question", " \n").Want(http.StatusBadRequest, "is empty")
	alice.Post("/chat/turn", "model", "m", "question", strings.Repeat("x", 40<<10)).Want(http.StatusBadRequest, "longer than 32 KiB")

	if err := r.Configure("chat.timeout = '1s'" + p.Config("m")); err != nil {
		t.Fatal(err)
	}
	p.Then(held("Slowly"))
	begin(t, alice, "m", "", "time").want("([chat] timeout)")
}

func TestChatTurnEnds(t *testing.T) {
	t.Parallel()
	p := llmtest.Start(t, config.OpenAI)
	r := start(t, "[hosts.web1]"+p.Config("m"))
	running := func(v *webtest.Visitor) *turn {
		p.Then(held("So far"))
		return begin(t, v, "m", "", "Why?").hear("So far")
	}
	alice := r.Person("alice", "viewer")
	s := running(alice)
	alice.Post("/chat/turn", "model", "m", "conversation", s.id, "question", "And?").Want(http.StatusBadRequest, "still answering")
	alice.Get("/chat/"+s.id+"/news").Want(ok, "data-busy")
	alice.Post("/chat/" + s.id + "/stop").Want(ok)
	s.want("So far", "you stopped this turn")
	alice.Get("/chat/"+s.id+"/news?after=1").Want(ok, "So far", "you stopped").Lacks("data-busy", `class="question"`)

	s = running(alice)
	alice.Post("/chat/" + s.id + "/delete").Want(done)
	s.want(`class="end"`)
	alice.Get("/chat/" + s.id).Want(http.StatusNotFound)

	// A call that comes after the person has signed out is not made.
	step := held("So far")
	step.Calls = llmtest.Use("system_info").Calls
	p.Then(step)
	s = begin(t, alice, "m", "", "Why?").hear("So far")
	alice.Post("/signout")
	close(step.Wait)
	if s.want("your session ended"); strings.Contains(s.shown, "system_info") {
		t.Error(s.shown)
	}

	s = running(r.Person("bob", "viewer"))
	go r.Stop()
	s.want("So far", "the server shut down")
}

func TestConversationsAreOnePersons(t *testing.T) {
	t.Parallel()
	p := llmtest.Start(t, config.Gemini, llmtest.Say("First."), llmtest.Say("Second."))
	r := start(t, "[hosts.web1]"+p.Config("m"))
	alice, admin := r.User("alice", "viewer"), r.Person("root", "admin")
	id := begin(t, alice, "m", "", "About payroll").want("First.").id
	begin(t, alice, "m", "", "Another").want("Second.")
	wantLines(t, p.Last(), "user: Another")

	admin.Get("/chat").Want(ok).Lacks("payroll")
	for _, path := range []string{id, id + "/news", "%00"} {
		admin.Get("/chat/" + path).Want(http.StatusNotFound).Lacks("payroll")
	}
	admin.Post("/chat/" + id + "/stop").Want(http.StatusNotFound)
	admin.Post("/chat/" + id + "/delete").Want(http.StatusNotFound)
	admin.Post("/chat/turn", "model", "m", "conversation", id, "question", "Repeat it").Want(http.StatusNotFound)
	if records := fmt.Sprint(r.Records(audit.Filter{})); strings.Contains(records, "payroll") {
		t.Error(records)
	}

	alice.Get("/chat").Want(ok, "About payroll", "Another")
	if err := r.RemoveUser(t.Context(), engine.Caller{}, "alice"); err != nil {
		t.Fatal(err)
	}
	r.Person("alice", "viewer").Get("/chat").Want(ok).Lacks("payroll")
}

func TestAQuestionIsMaskedAsAnAnswerIs(t *testing.T) {
	t.Parallel()
	p := llmtest.Start(t, config.Compatible, llmtest.Say("Yes."))
	alice := start(t, "mask.ip_addresses = true\n[hosts.web1]"+p.Config("m")).Person("alice", "viewer")
	begin(t, alice, "m", "", "Is 203.0.113.9 attacking?").want("Is ip-", "Yes.")
	wantLines(t, p.Last(), "user: Is ip-")
}
