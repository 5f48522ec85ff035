// Package servertest runs a real server on loopback, in the test's own process.
package servertest

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/server"
	"github.com/auscult/auscult/internal/tools"
	"github.com/auscult/auscult/test/lab"
)

// The revisions that take the two ways through the transport.
const (
	Stateless = "2026-07-28"
	Stateful  = "2025-06-18"
)

// Rig is a server with its own configuration file and state.
type Rig struct {
	*server.Server
	// Address is where it listens.
	Address string
	// Stop drains the server and waits for it. The end of the test does so too.
	Stop func()
	// Transport carries the requests of Connect.
	Transport http.RoundTripper

	t testing.TB
}

// Start serves a configuration. Of the options, what is left out gets a test's default.
func Start(t testing.TB, settings string, o server.Options) *Rig {
	t.Helper()
	o.ConfigFile, o.StateDir = filepath.Join(t.TempDir(), "config.toml"), cmp.Or(o.StateDir, t.TempDir())
	o.Version, o.Flags.Listen = "test", cmp.Or(o.Flags.Listen, "127.0.0.1:0")
	if o.Tools == nil {
		o.Tools = tools.All()
	}
	transport := &http.Transport{}
	r := &Rig{t: t, Transport: transport}
	r.must(os.WriteFile(o.ConfigFile, []byte(settings), 0o600))
	var err error
	r.Server, err = server.New(o)
	r.must(err)
	l, err := r.Listen(t.Context())
	r.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- r.Serve(ctx, l) }()
	r.Address, r.Stop = l.Addr().String(), sync.OnceFunc(func() {
		transport.CloseIdleConnections()
		if cancel(); cmp.Or(<-served, r.Close()) != nil {
			t.Error("the server did not stop cleanly")
		}
	})
	t.Cleanup(r.Stop)
	return r
}

func (r *Rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// Token makes a local token.
func (r *Rig) Token(name string, roles ...string) string {
	r.t.Helper()
	token, err := r.CreateToken(r.t.Context(), engine.Caller{}, name, roles, time.Hour)
	r.must(err)
	return token
}

// Configure rewrites the file, and reloads it.
func (r *Rig) Configure(settings string) error {
	r.t.Helper()
	r.must(os.WriteFile(r.ConfigFile(), []byte(settings), 0o600))
	return r.Reload(r.t.Context(), engine.Caller{})
}

// Records gives those that a filter selects, newest first.
func (r *Rig) Records(f audit.Filter) []audit.Record {
	r.t.Helper()
	reader, err := audit.ReadIn(r.t.Context(), r.DB(), r.Options().StateDir)
	r.must(err)
	defer reader.Close()
	records, _, err := reader.List(r.t.Context(), f, 10_000)
	r.must(err)
	slices.Reverse(records)
	return records
}

// Session is one of the official Go client.
type Session struct{ *sdk.ClientSession }

// Connect opens a session in a revision, until the test ends.
func (r *Rig) Connect(token, revision string, o *sdk.ClientOptions) Session {
	r.t.Helper()
	return Connect(r.t, r.URL()+"/mcp", r.Transport, token, revision, o)
}

// Connect opens a session with a server anywhere.
func Connect(t testing.TB, url string, over http.RoundTripper, token, revision string, o *sdk.ClientOptions) Session {
	t.Helper()
	transport := &sdk.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: lab.Bearer(token, over)}, MaxRetries: -1}
	client := sdk.NewClient(&sdk.Implementation{Name: "probe", Version: "1"}, o)
	session, err := client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != revision {
		t.Fatalf("agreed on revision %s, not %s", got, revision)
	}
	return Session{session}
}

// Ask calls a tool, with names and values in turn, and gives the answer's text or the error's.
func (s Session) Ask(ctx context.Context, name string, args ...string) string {
	values := map[string]string{}
	for i := 0; i < len(args); i += 2 {
		values[args[i]] = args[i+1]
	}
	result, err := s.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: values})
	if err != nil {
		return "error: " + err.Error()
	}
	var b strings.Builder
	for _, content := range result.Content {
		if text, ok := content.(*sdk.TextContent); ok {
			b.WriteString(text.Text)
		}
	}
	return b.String()
}
