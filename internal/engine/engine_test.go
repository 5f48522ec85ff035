package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

type none struct{}

// only makes an engine with one tool, named "t".
func only[Q, R any](t *testing.T, run func(context.Context, host.Host, Q) (R, error), settings ...string) *enginetest.Rig {
	t.Helper()
	return enginetest.New(t, []*tool.Tool{tool.Define(tool.Spec{Name: "t", Rows: 500}, run)}, hosttest.New(), settings...)
}

func TestTheAttemptIsDurableBeforeTheToolRuns(t *testing.T) {
	var rig *enginetest.Rig
	var during []audit.Record
	rig = only(t, func(context.Context, host.Host, none) (none, error) {
		during = enginetest.Records(t, rig.StateDir, audit.Filter{})
		return none{}, nil
	}, "[hosts.web1]\nssh = 'ops@192.0.2.1'\nsudo = true")
	rig.Ask("t")
	after := enginetest.Records(t, rig.StateDir, audit.Filter{})
	if len(during) != 2 || during[0].Kind != audit.Config || during[1].Kind != audit.Attempt || len(after) != 3 {
		t.Fatalf("during: %+v\nafter: %+v", during, after)
	}
	got := after[2]
	if got.Kind != audit.Outcome || got.Call != during[1].Call || got.Host != "web1" || got.Identity != "ops@192.0.2.1" || !got.Sudo ||
		got.Decision != "allow" || got.Status != "ok" || len(got.OutputHash) != 64 || got.User == "" {
		t.Errorf("outcome: %+v", got)
	}
}

func TestNothingRunsUnrecorded(t *testing.T) {
	ran := false
	rig := only(t, func(context.Context, host.Host, none) (none, error) { ran = true; return none{}, nil })
	if err := os.WriteFile(filepath.Join(rig.StateDir, "audit.db"), []byte(strings.Repeat("not a database", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := rig.Ask("t"); ran || got.Status != status.Failed || !strings.Contains(got.Text, "nothing was run") {
		t.Errorf("ran %v: %s", ran, got.Text)
	}
}

func TestRefusalsAreRecorded(t *testing.T) {
	run := func(context.Context, host.Host, pathQuery) (none, error) { panic("a refused call ran") }
	for _, c := range []struct {
		settings, tool string
		args           []string
		decision, text string
	}{
		{"", "tt", nil, "invalid", `not_found: no tool "tt"; closest is t`},
		{"", "t", []string{"path", "/x", "PATH", "/y"}, "invalid", `no argument "PATH"; closest is path`},
		{"", "t", []string{"path", "/x", "path", "/y"}, "invalid", "given twice"},
		{"", "t", []string{"password", "hunter2"}, "invalid", `no argument "password"`},
		{"", "t", []string{"host", "evil.example"}, "deny", "is not allowed; allowed: local"},
		{"[hosts.a]\n[hosts.b]", "t", []string{"host", "a,local"}, "deny", "allowed: a, b"},
		{"[hosts.a]\n[hosts.b]", "t", nil, "invalid", `"host" is required`},
		{"tools.deny = ['t']", "t", nil, "deny", "turned off"},
		{"tools.allow = []", "t", nil, "deny", "not in [tools] allow"},
		{"paths.deny = ['/x']", "t", []string{"path", "/x/token=hunter2"}, "deny", "deny list"},
	} {
		rig := only(t, run, c.settings)
		got := rig.Ask(c.tool, c.args...)
		all := enginetest.Records(t, rig.StateDir, audit.Filter{})
		if !strings.Contains(got.Text, c.text) || len(all) != 3 || all[1].Decision != c.decision || all[2].Status != string(got.Status) {
			t.Errorf("%v: %s%+v", c.args, got.Text, all)
		}
		if text := fmt.Sprint(all, got); strings.Contains(text, "hunter2") {
			t.Errorf("a secret shows: %s", text)
		}
	}
}

type embedded struct {
	Inner string `json:"inner"`
}

type everyShape struct {
	embedded
	tool.Table[embedded]
	Text    string            `json:"text"`
	Pointer *string           `json:"pointer"`
	List    []string          `json:"list"`
	Map     map[string]string `json:"map"`
	Hidden  string            `json:"hidden"  text:"-"`
}

func TestEveryStringIsRedactedAndEscaped(t *testing.T) {
	const hostile = "password=hunter2 \x1b[2J\u202e\xff\nnot seen  forged"
	rig := only(t, func(_ context.Context, h host.Host, q pathQuery) (everyShape, error) {
		if q.Path != "" {
			return everyShape{}, errors.New(hostile)
		}
		h.Missed(hostile, errors.New(hostile))
		return everyShape{
			embedded{hostile}, tool.Table[embedded]{Rows: []embedded{{hostile}}, Total: 1}, hostile, new(hostile), []string{hostile},
			map[string]string{hostile: hostile}, hostile,
		}, nil
	})
	for _, got := range []enginetest.Result{rig.Ask("t"), rig.Ask("t", "path", "/fail")} {
		encoded, err := json.Marshal(got.Result)
		if err != nil {
			t.Fatal(err)
		}
		all := got.Text + string(encoded) + fmt.Sprint(enginetest.Records(t, rig.StateDir, audit.Filter{}))
		for _, leak := range []string{"hunter2", "\x1b", `\u001b`, "\u202e", "\xff", `\ufffd`, "\nnot seen  forged"} {
			if strings.Contains(all, leak) {
				t.Errorf("%q shows in:\n%s", leak, all)
			}
		}
		if got.Redactions == 0 || !strings.Contains(got.Text, `\xff\n`) {
			t.Errorf("%d redactions in %s", got.Redactions, got.Text)
		}
	}
}

func TestPagesFitAndLoseNothing(t *testing.T) {
	const total = 1200
	rig := only(t, func(_ context.Context, _ host.Host, page tool.Page) (tool.Table[embedded], error) {
		rows := make([]embedded, total)
		for i := range rows {
			rows[i].Inner = fmt.Sprint(i, " ", strings.Repeat("x", i*7%400))
		}
		return tool.Paginate(rows, page)
	})
	for limit, most := range map[string]int{"": 8 << 10, "500": 64 << 10} {
		seen := 0
		for cursor := ""; seen == 0 || cursor != ""; {
			got := rig.Ask("t", "limit", limit, "cursor", cursor)
			cursor = string(got.Page.Cursor)
			if len(got.Text) > most || cursor != "" && len(got.Text) < most*9/10 || *got.Page.Total != total {
				t.Fatalf("limit %q: %d bytes, page %+v", limit, len(got.Text), got.Page)
			}
			for _, row := range enginetest.Data[tool.Table[embedded]](t, got).Rows {
				if !strings.HasPrefix(row.Inner, fmt.Sprint(seen, " ")) {
					t.Fatalf("row %d is %.10s", seen, row.Inner)
				}
				seen++
			}
		}
		if seen != total {
			t.Errorf("limit %q: saw %d rows", limit, seen)
		}
	}
	if got := rig.Ask("t", "limit", "501"); !strings.Contains(got.Text, `"limit" must be a whole number from 1 to 500`) {
		t.Error(got.Text)
	}
}

func TestOtherListsAreCutAndSaySo(t *testing.T) {
	type lists struct {
		Few  []embedded `json:"few"`
		Many []embedded `json:"many"`
		Long string     `json:"long"`
	}
	got := only(t, func(context.Context, host.Host, none) (lists, error) {
		return lists{make([]embedded, 3), make([]embedded, 5000), strings.Repeat("é", 1<<20)}, nil
	}).Ask("t")
	if len(got.Text) > 8<<10 || strings.Count(got.Text, "\n") > 200 || got.Status != status.Partial || len(enginetest.Data[lists](t, got).Few) != 3 ||
		!strings.Contains(got.Text, `not seen  the end of "many"`) || !strings.Contains(got.Text, "more bytes)") {
		t.Errorf("%d bytes:\n%s", len(got.Text), got.Text)
	}
}

func TestGapsWithOneCauseFold(t *testing.T) {
	fake := hosttest.New()
	fake.Account.UID = 1000
	got := enginetest.New(t, []*tool.Tool{tool.Define(tool.Spec{Name: "t"}, func(_ context.Context, h host.Host, _ none) (tool.Table[embedded], error) {
		for _, what := range []string{"a", "b", "a"} {
			h.Missed(what, &fs.PathError{Op: "open", Path: what, Err: fs.ErrPermission})
		}
		return tool.Table[embedded]{}, nil
	})}, fake).Ask("t")
	const want = "local: nothing in what could be seen [partial, untrusted host data]\nnot seen  a, b (needs root: --sudo, or sudo = true for this host)\n"
	if got.Text != want {
		t.Errorf("got:\n%s", got.Text)
	}
}

func TestHostsFailAlone(t *testing.T) {
	stuck := make(chan none)
	defer close(stuck)
	rig := only(t, func(_ context.Context, h host.Host, _ pathQuery) (none, error) {
		switch h.Name() {
		case "panics":
			panic("boom")
		case "stuck":
			<-stuck // as in a system call, which no context ends
		}
		return none{}, nil
	}, "limits.timeout = '1s'", "hosts.fine.groups = ['g']", "hosts.panics.groups = ['g']", "hosts.stuck.groups = ['g']", "hosts.closed.deny = ['/x']")
	reply := rig.Call(t.Context(), engine.Request{Tool: "t", Args: []tool.Field{{Name: "host", Value: "@g, closed,fine"}, {Name: "path", Value: "/x"}}})
	var got []string
	for _, r := range reply.Results {
		got = append(got, r.Host+"="+string(r.Status))
	}
	if want := "fine=ok panics=error stuck=timeout closed=denied"; strings.Join(got, " ") != want || len(enginetest.Records(t, rig.StateDir, audit.Filter{})) != 6 {
		t.Errorf("got %v, with %d records", got, len(enginetest.Records(t, rig.StateDir, audit.Filter{})))
	}
}

func TestRateAndConcurrency(t *testing.T) {
	var running, most atomic.Int32
	full := make(chan none)
	release := sync.OnceFunc(func() { close(full) })
	rig := only(t, func(context.Context, host.Host, none) (none, error) {
		now := running.Add(1)
		defer running.Add(-1)
		if now == 3 {
			release()
		} else if now > 3 {
			most.Store(now)
		}
		<-full
		return none{}, nil
	}, "limits = {calls_per_minute = 1, burst = 20, calls_at_once = 3}")
	var wg sync.WaitGroup
	var answered atomic.Int32
	for range 25 {
		wg.Go(func() {
			if got := rig.Ask("t"); got.Status == status.OK {
				answered.Add(1)
			} else if !strings.Contains(got.Text, "calls a minute") {
				t.Error(got.Text)
			}
		})
	}
	if wg.Wait(); answered.Load() != 20 || most.Load() != 0 {
		t.Errorf("%d answered, %d at once", answered.Load(), most.Load())
	}
}

func TestACancelledCallIsRecorded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	rig := only(t, func(ctx context.Context, _ host.Host, _ none) (none, error) {
		cancel()
		<-ctx.Done()
		return none{}, nil
	})
	reply := rig.Call(ctx, engine.Request{Tool: "t"})
	if all := enginetest.Records(t, rig.StateDir, audit.Filter{}); reply.Answered() || !strings.Contains(all[len(all)-1].Excerpt, "cancelled") {
		t.Errorf("%s%+v", reply.Text(), all)
	}
}
