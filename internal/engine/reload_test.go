package engine_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
)

func TestAHostTakenOutOfTheFileIsNotLeftAsABareAlias(t *testing.T) {
	gated, err := config.Parse("/c.toml", []byte("hosts.a.mode = 'gate'"))
	if err != nil {
		t.Fatal(err)
	}
	e, err := engine.New(engine.Options{
		Config: gated, Flags: policy.Flags{Hosts: []string{"a", "alias"}}, StateDir: t.TempDir(),
		Reload: func() (*config.Config, error) { return &config.Config{}, nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	if hosts := e.Policy().Inventory(); len(hosts) != 1 || hosts[0].Name != "alias" {
		t.Errorf("allowed: %+v", hosts)
	}
}

func TestABrokenEditLeavesTheOldPolicy(t *testing.T) {
	file, state := filepath.Join(t.TempDir(), "config.toml"), t.TempDir()
	write := func(text string) func() error { return func() error { return os.WriteFile(file, []byte(text), 0o600) } }
	if err := write("[hosts.a]")(); err != nil {
		t.Fatal(err)
	}
	watcher := config.Watch(file, config.Load)
	c, err := config.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	var logins []string
	e, err := engine.New(engine.Options{
		Config: c, Reload: watcher.Changed, StateDir: state,
		Tools: []*tool.Tool{tool.Define(tool.Spec{Name: "t"}, func(context.Context, host.Host, none) (none, error) { return none{}, nil })},
		Connect: func(target *policy.Target) (host.System, error) {
			logins = append(logins, target.User+"@"+target.Name)
			return hosttest.New(), nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	for _, step := range []struct {
		edit func() error
		want string
	}{
		{func() error { return nil }, "a: ok"},
		{write("[hosts.b]\n"), "b: ok"},
		{write("[hosts.b]\nuser = 'ops'"), "b: ok"},
		{write("[hosts.c]\n\nbad = 1"), "b: ok|stays in force|config.toml:3"},
		{write("tools.deny = ['typo']"), "b: ok|stays in force"},
		{write(""), "b: ok|gone or empty"},
		{func() error { return os.Remove(file) }, "b: ok|gone or empty"},
		{write("# none"), "the inventory is empty"},
	} {
		if err := step.edit(); err != nil {
			t.Fatal(err)
		}
		got := e.Call(t.Context(), engine.Request{Tool: "t"}).Text()
		for want := range strings.SplitSeq(step.want, "|") {
			if !strings.Contains(got, want) {
				t.Errorf("want %q, got %s", want, got)
			}
		}
	}
	if got := strings.Join(logins, " "); got != "@a @b ops@b" {
		t.Errorf("logins: %s", got)
	}
	changes := 0
	for _, r := range enginetest.Records(t, state, audit.Filter{}) {
		if r.Kind == audit.Config {
			changes++
		}
	}
	if changes != 7 { // the file is gone for the same reason that it was empty
		t.Errorf("%d changes were recorded", changes)
	}
}
