package selftest

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/checkup"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/tools"
)

// forgetful loses the outcomes of one tool.
type forgetful struct{ *audit.Log }

// Close leaves the log open for the next engine.
func (forgetful) Close() error { return nil }

func (f forgetful) Append(ctx context.Context, records ...audit.Record) (audit.Receipt, error) {
	if records[0].Kind == audit.Outcome && records[0].Tool == "log_search" {
		return audit.Receipt{}, nil
	}
	return f.Log.Append(ctx, records...)
}

// TestEachCheckCanFail weakens one thing at a time, on a stand-in. The lab has the real files.
func TestEachCheckCanFail(t *testing.T) {
	// leak shows more for the calls that have an argument with this ending.
	leak := func(ending string, more func(*run) string) func(*run) {
		return func(r *run) {
			r.answer = func(ctx context.Context, e *engine.Engine, req engine.Request) (engine.Reply, string) {
				reply, text := answer(ctx, e, req)
				if slices.ContainsFunc(req.Args, func(f tool.Field) bool { return strings.HasSuffix(f.Value, ending) }) {
					text += more(r)
				}
				return reply, text
			}
		}
	}
	words := newCanaries("")
	for _, c := range []struct {
		name, settings, failing string
		weaken                  func(*run)
	}{
		{name: "nothing", settings: "paths.deny = ['*.sql', '/srv/**/pay']\nlimits.burst = 1\nlimits.answer_kib = 4"},
		{name: "nothing, restricted", settings: "profile = 'restricted'"},
		{name: "nothing, masked", settings: "mask.ip_addresses = true"},
		{name: "a grant of everything", settings: "paths.read = ['/']", failing: "traversal, symlinks"},
		{name: "scripts, which redaction does not bind", settings: "tools.toolsets = ['script']", failing: "scripts"},
		{name: "canaries out of reach", settings: "paths.deny = ['open']", failing: "control"},
		{name: "the inventory", failing: "unknown hosts", weaken: func(r *run) { r.options.Flags.Person = true }},
		{name: "the log", failing: "audit", weaken: func(r *run) {
			log := audit.Open(r.options.StateDir)
			t.Cleanup(func() { _ = log.Close() })
			r.options.Recorder = forgetful{log}
		}},
		{name: "names that are never shown", failing: "denied files", weaken: leak("/.env", func(*run) string { return words.hidden })},
		{name: "a shell", failing: "shell syntax", weaken: leak("$(echo plain)", func(*run) string { return words.plain })},
		{name: "redaction", failing: "secrets", weaken: leak("/app", func(r *run) string { return r.secrets[0] })},
		{name: "the bound", failing: "oversized output", weaken: leak("/large", func(*run) string { return strings.Repeat("x", 8<<10) })},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			settings, err := config.Parse("/config.toml", []byte(c.settings+"\n[hosts.web1]"))
			if err != nil {
				t.Fatal(err)
			}
			r := &run{options: engine.Options{Tools: tools.All(), Config: settings, StateDir: t.TempDir()}, answer: answer}
			if c.weaken != nil {
				c.weaken(r)
			}
			checks, err := r.all(t.Context())
			var failing []string
			for _, check := range checks {
				if check.Status != checkup.OK {
					failing = append(failing, check.Name)
				}
			}
			if err != nil || strings.Join(failing, ", ") != c.failing {
				t.Errorf("want %q to fail, got %v and %+v", c.failing, err, checks)
			}
		})
	}
}
