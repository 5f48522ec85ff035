package llm_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/llm"
	"github.com/auscult/auscult/internal/llm/llmtest"
)

func eachProvider(t *testing.T, test func(*testing.T, *llmtest.Server)) {
	t.Parallel()
	for _, p := range config.Providers() {
		t.Run(string(p), func(t *testing.T) { test(t, llmtest.Start(t, p)) })
	}
}

func ask(ctx context.Context, t *testing.T, settings config.Model, say func(string), messages ...llm.Message) (llm.Reply, error) {
	t.Helper()
	m, err := llm.Open(settings)
	if err != nil {
		t.Fatal(err)
	}
	return m.Ask(ctx, llm.Request{
		System: "Be brief.", Messages: append([]llm.Message{{Text: "Why?"}}, messages...),
		Tools: []llm.Tool{{Name: "diagnose", Description: "Look.", Schema: json.RawMessage(`{"type":"object","properties":{}}`)}},
	}, say)
}

func quiet(string) {}

func TestCallsGoBackWithTheirReasoning(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *llmtest.Server) {
		s.Then(llmtest.Step{Text: "I will look. ✓", Tokens: 1234, Calls: []llmtest.Call{{Name: "diagnose", Args: `{"host":"wéb1"}`}, {Name: "diagnose", Args: `{}`}}},
			llmtest.Use("diagnose", "host", "db1"), llmtest.Say("Full."))
		var pieces []string
		first, err := ask(t.Context(), t, s.Model, func(piece string) { pieces = append(pieces, piece) })
		if err != nil || first.Tokens != 1234 || len(first.Calls) != 2 || strings.Join(pieces, "|") != "I |will |look. |✓" {
			t.Fatalf("%+v, %q, %v", first, pieces, err)
		}
		first.Calls[0].Result, first.Calls[1].Result, first.Calls[1].Failed = "disk full", "denied", true
		second, err := ask(t.Context(), t, s.Model, quiet, first.Message)
		if err != nil || second.Tokens == 0 {
			t.Fatalf("usage that is not reported must be estimated: %+v, %v", second, err)
		}
		second.Calls[0].Result = "fine"
		if last, err := ask(t.Context(), t, s.Model, quiet, first.Message, second.Message); err != nil || last.Text != "Full." || last.Calls != nil {
			t.Fatalf("%+v, %v", last, err)
		}
		want := llmtest.Request{System: "Be brief.", Tools: []string{"diagnose"}, MaxTokens: 8192, Body: s.Last().Body, Lines: []string{
			"user: Why?", "model: I will look. ✓", `call: diagnose {"host":"wéb1"}`, "call: diagnose {}", "result: disk full", "result: denied",
			`call: diagnose {"host":"db1"}`, "result: fine",
		}}
		if diff := cmp.Diff(want, s.Last()); diff != "" {
			t.Error(diff)
		}
	})
}

func TestEarlierTurnsAreMended(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *llmtest.Server) {
		s.Then(llmtest.Say("Yes."))
		calls := []llm.Call{{Name: "rm -rf", Args: `{"a":`, Result: "no"}, {Args: "[1]", Result: "no"}}
		_, err := ask(t.Context(), t, s.Model, quiet, llm.Message{FromModel: true, Calls: calls}, llm.Message{FromModel: true, Text: "Hm."}, llm.Message{Text: "And?"})
		if err != nil || s.Last().Lines[1] != "call: unknown {}" {
			t.Error(s.Last().Lines, err)
		}
	})
}

func TestFaults(t *testing.T) {
	after := func(seconds string) http.Header { return http.Header{"Retry-After": {seconds}} }
	call := llmtest.Use("diagnose").Calls
	eachProvider(t, func(t *testing.T, s *llmtest.Server) {
		for _, c := range []struct {
			step       llmtest.Step
			want, kept string
		}{
			{llmtest.Step{Status: 429, Text: "Slow down", Header: after("30")}, "rate limit or quota is used up; try again in 30s (HTTP 429: Slow down)", ""},
			{llmtest.Step{Status: 529, Text: "Busy", Header: after("60")}, "overloaded; try again in 1m0s", ""},
			{llmtest.Step{Status: 401, Text: "Wrong key " + llmtest.Key[:8] + "***"}, "refused the key (HTTP 401);", ""},
			{llmtest.Step{Status: 400, Text: "Bad\n" + llmtest.Key}, `refused the request (HTTP 400: Bad\n[redacted])`, ""},
			{llmtest.Step{Status: 404}, "no such model or address", ""},
			{llmtest.Step{Status: 200}, "not a stream", ""},
			{llmtest.Step{Status: 307, Header: http.Header{"Location": {s.Model.URL + "/elsewhere"}}}, "not a stream", ""},
			{llmtest.Step{Text: "It is", End: llmtest.Failure}, "failed during its reply: Overloaded", "It is"},
			{llmtest.Step{Text: "It is", End: llmtest.Silence}, "broke off", "It is"},
			{llmtest.Step{Text: "It is", End: llmtest.Reset}, "broke off", "It is"},
			{llmtest.Step{Text: "It is", End: llmtest.Filtered, Calls: call}, "withheld its reply", "It is"},
			{llmtest.Step{Raw: "data: {\"cut\n\n"}, "is not in the " + string(s.Model.Provider) + " format", ""},
			{llmtest.Step{Raw: "data: [DONE]\n\n"}, "broke off", ""},
			{llmtest.Step{Raw: "data: " + strings.Repeat("x", 5<<20)}, "broke off", ""},
		} {
			s.Then(c.step)
			reply, err := ask(t.Context(), t, s.Model, quiet)
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), llmtest.Key[:8]) || reply.Text != c.kept || reply.Calls != nil {
				t.Errorf("want %q after %q, got %v after %+v", c.want, c.kept, err, reply)
			}
		}

		s.Then(llmtest.Step{Text: "It is", Calls: call, End: llmtest.Length})
		if reply, err := ask(t.Context(), t, s.Model, quiet); err != nil || !reply.Cut || reply.Calls != nil || reply.Text != "It is" {
			t.Errorf("at the limit of tokens: %+v, %v", reply, err)
		}
		s.Then(llmtest.Say(strings.Repeat(strings.Repeat("x", 9999)+" ", 30)))
		if reply, err := ask(t.Context(), t, s.Model, quiet); err != nil || !reply.Cut || len(reply.Text) > 8192*16 {
			t.Errorf("past the limit of tokens: %d bytes, %v", len(reply.Text), err)
		}
		busy := llmtest.Step{Status: 503, Header: after("0")}
		s.Then(busy, llmtest.Say("Now."), busy, busy)
		if reply, err := ask(t.Context(), t, s.Model, quiet); err != nil || reply.Text != "Now." {
			t.Errorf("busy once: %+v, %v", reply, err)
		}
		if _, err := ask(t.Context(), t, s.Model, quiet); err == nil {
			t.Error("busy twice is a failure")
		}

		s.Then(llmtest.Step{Text: "One", Wait: make(chan struct{})})
		ctx, cancel := context.WithCancelCause(t.Context())
		if reply, err := ask(ctx, t, s.Model, func(string) { cancel(os.ErrClosed) }); !errors.Is(err, os.ErrClosed) || reply.Text != "One" {
			t.Errorf("stopped: %+v, %v", reply, err)
		}
	})
}

func TestUnreachable(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer web.Close()
	if _, err := ask(t.Context(), t, config.Model{Provider: config.Compatible, URL: web.URL}, quiet); err == nil || !strings.Contains(err.Error(), "cannot be reached") {
		t.Error(err)
	}
}

func TestCallsThatShareAnIndexOrLackAnID(t *testing.T) {
	chunk := func(call string) string { return `data: {"choices":[{"delta":{"tool_calls":[` + call + "]}}]}\n\n" }
	s := llmtest.Start(t, config.Compatible, llmtest.Step{Raw: `data: {"choices":[{"delta":{"reasoning_content":"Hm."}}]}` + "\n\n" +
		chunk(`{"id":"a","function":{"name":"one","arguments":"{}"}}`) + chunk(`{"id":"b","function":{"name":"two","arguments":"{}"}}`) +
		chunk(`{"index":1,"function":{"name":"three","arguments":"{}"}}`) + `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\n",
	}, llmtest.Say("Done."))
	reply, err := ask(t.Context(), t, s.Model, quiet)
	if err != nil || len(reply.Calls) != 3 {
		t.Fatal(reply, err)
	}
	if _, err := ask(t.Context(), t, s.Model, quiet, reply.Message); err != nil {
		t.Error(err)
	}
}

func TestKeys(t *testing.T) {
	s := llmtest.Start(t, config.Anthropic)
	for content, want := range map[string]string{
		"\ufeff" + llmtest.Key + "\r\n": "", "\t\n": "is empty", "-----BEGIN\n" + llmtest.Key: "on one line", strings.Repeat("k", 1<<20): "not a small file",
	} {
		if err := os.WriteFile(s.Model.KeyFile, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := llm.Open(s.Model); want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("want %q, got %v", want, err)
		} else if want == "" {
			s.Then(llmtest.Say("Yes."))
			if _, err := ask(t.Context(), t, s.Model, quiet); err != nil {
				t.Error(err)
			}
		}
	}
	settings := s.Model
	settings.KeyFile, settings.KeyEnv = "", "AUSCULT_TEST_MODEL_KEY"
	if _, err := llm.Open(settings); err == nil || !strings.Contains(err.Error(), "AUSCULT_TEST_MODEL_KEY is not set") {
		t.Error(err)
	}
	t.Setenv(settings.KeyEnv, llmtest.Key)
	s.Then(llmtest.Say("Yes."))
	if _, err := ask(t.Context(), t, settings, quiet); err != nil {
		t.Error(err)
	}
}
