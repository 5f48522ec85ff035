package server_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/server"
	"github.com/auscult/auscult/internal/server/servertest"
	"github.com/auscult/auscult/internal/tool"
	"github.com/auscult/auscult/internal/tools"
)

const inventory = `
[hosts.web1]
groups = ["web"]
[hosts.web2]
groups = ["web"]
[hosts.db1]
`

const files = `
-- /var/log/nginx/access.log --
GET /from-nginx
-- /var/log/nginx/error.log --
nothing
-- /var/log/nginx/other.log -> /var/log/payroll/run.log --
-- /var/log/payroll/run.log --
salaries
`

// fleet is fake hosts, and a tool "wait" that holds a call until it is cancelled or released.
type fleet struct {
	*servertest.Rig
	release            chan struct{}
	waiting, cancelled atomic.Int64
	open               atomic.Int64
	logins             sync.Map
}

type counted struct {
	host.System
	open *atomic.Int64
}

func (c counted) Close() error {
	c.open.Add(-1)
	return nil
}

func start(t *testing.T, settings string) *fleet { return startWith(t, settings, server.Options{}) }

func startWith(t *testing.T, settings string, o server.Options) *fleet {
	t.Helper()
	f := &fleet{release: make(chan struct{})}
	type waited struct {
		Done bool `json:"done"`
	}
	wait := tool.Define(tool.Spec{Name: "wait", Summary: "Wait.", Risk: tool.State}, func(ctx context.Context, _ host.Host, _ struct{}) (waited, error) {
		f.waiting.Add(1)
		select {
		case <-f.release:
			return waited{true}, nil
		case <-ctx.Done():
			f.cancelled.Add(1)
			return waited{}, ctx.Err()
		}
	})
	o.Tools = append(tools.All(), wait)
	o.Connect = func(target *policy.Target) (host.System, error) {
		f.open.Add(1)
		f.logins.Store(target.User+"@"+target.Name, true)
		return counted{hosttest.New(files), &f.open}, nil
	}
	f.Rig = servertest.Start(t, settings+"\n"+inventory, o)
	return f
}

const (
	meta       = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	listHosts  = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"host_list",` + meta + `}}`
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}`
	ping       = `{"jsonrpc":"2.0","id":2,"method":"ping"}`
)

type answer struct {
	status int
	header http.Header
	body   string
}

// request prepares one, with headers as names and values in turn.
func (f *fleet) request(t *testing.T, method, path, token, body string, headers ...string) *http.Request {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, "http://"+f.Address+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	return req
}

func (f *fleet) send(t *testing.T, req *http.Request) answer {
	t.Helper()
	resp, err := f.Transport.RoundTrip(req)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header, string(text)}
}

// post sends a body as a client of the stateless revision sends its call of host_list.
func (f *fleet) post(t *testing.T, token, body string, headers ...string) answer {
	t.Helper()
	usual := []string{"Mcp-Protocol-Version", servertest.Stateless, "Mcp-Method", "tools/call", "Mcp-Name", "host_list"}
	return f.send(t, f.request(t, http.MethodPost, "/mcp", token, body, append(usual, headers...)...))
}

func (f *fleet) get(t *testing.T, path, token string, headers ...string) answer {
	t.Helper()
	return f.send(t, f.request(t, http.MethodGet, path, token, "", headers...))
}

func (a answer) want(t *testing.T, status int, text string) {
	t.Helper()
	if a.status != status || !strings.Contains(a.body, text) {
		t.Errorf("want %d with %q, got %d: %.300s", status, text, a.status, a.body)
	}
}

func wantText(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, text := range want {
		if absent, negated := strings.CutPrefix(text, "!"); strings.Contains(got, absent) == negated {
			t.Errorf("want %q in: %s", text, got)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened that " + what)
		}
	}
}

func eachRevision(t *testing.T, test func(t *testing.T, revision string)) {
	t.Parallel()
	for _, revision := range []string{servertest.Stateless, servertest.Stateful} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			test(t, revision)
		})
	}
}
