// Package enginetest runs tools through the real pipeline, on any machine that a test supplies.
package enginetest

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// Rig is an engine with its own state directory.
type Rig struct {
	*engine.Engine
	StateDir string
	t        testing.TB
}

// New starts an engine whose every host is the given machine; nil means the real ones.
// The settings are those of a configuration file.
func New(t testing.TB, tools []*tool.Tool, machine host.System, settings ...string) *Rig {
	t.Helper()
	if machine == nil {
		return start(t, tools, nil, settings)
	}
	return start(t, tools, func(*policy.Target) (host.System, error) { return machine, nil }, settings)
}

// Fleet starts an engine with the hosts web1 to webN, in the group "web". One whose machine is nil refuses connections.
func Fleet(t testing.TB, tools []*tool.Tool, hosts int, machine func(n int) host.System, settings ...string) *Rig {
	t.Helper()
	numbers := map[string]int{}
	for n := 1; n <= hosts; n++ {
		name := "web" + strconv.Itoa(n)
		numbers[name], settings = n, append(settings, "hosts."+name+".groups = ['web']")
	}
	return start(t, tools, func(target *policy.Target) (host.System, error) {
		if m := machine(numbers[target.Name]); m != nil {
			return m, nil
		}
		return nil, status.Errorf(status.Unavailable, "%s refuses connections at 192.0.2.%d", target.Name, numbers[target.Name])
	}, settings)
}

func start(t testing.TB, tools []*tool.Tool, connect func(*policy.Target) (host.System, error), settings []string) *Rig {
	t.Helper()
	c, err := config.Parse("/config.toml", []byte(strings.Join(settings, "\n")))
	if err != nil {
		t.Fatal(err)
	}
	o := engine.Options{Version: "test", Tools: tools, Config: c, StateDir: t.TempDir(), Connect: connect}
	e, err := engine.New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return &Rig{e, o.StateDir, t}
}

// Result is one host's answer, with the text that a model would get.
type Result struct {
	tool.Result
	Text string
}

// Ask calls a tool, and gives the first host's result with the text of all. Its arguments are names and values in turn.
func (r *Rig) Ask(name string, args ...string) Result {
	r.t.Helper()
	req := engine.Request{Caller: engine.Caller{Door: "test"}, Tool: name}
	for pair := range slices.Chunk(args, 2) {
		req.Args = append(req.Args, tool.Field{Name: pair[0], Value: pair[1]})
	}
	reply := r.Call(r.t.Context(), req)
	return Result{reply.Results[0], reply.Text()}
}

// Records gives those of the audit log in a state directory that a filter selects, oldest first.
func Records(t testing.TB, stateDir string, f audit.Filter) []audit.Record {
	t.Helper()
	log, err := audit.Read(t.Context(), stateDir)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	records, _, err := log.List(t.Context(), f, 10_000)
	if err != nil {
		t.Fatal(err)
	}
	return records
}

// Data returns an answer's typed data, and fails the test if there is none.
func Data[R any](t testing.TB, r Result) R {
	t.Helper()
	data, ok := r.Data.(*R)
	if !ok {
		t.Fatalf("want data of type %T, got:\n%s", data, r.Text)
	}
	return *data
}
