package server_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/server"
	"github.com/auscult/auscult/internal/server/servertest"
)

func TestConnectionsAreEachCallersAndBoundedTogether(t *testing.T) {
	t.Parallel()
	f := start(t, "limits.timeout = '5m'\nserver.connections = 2")
	ended := make(chan string)
	for _, who := range []string{"alice", "bob", "carol"} {
		s := f.Connect(f.Token(who, "viewer"), servertest.Stateless, nil)
		go func() { ended <- s.Ask(t.Context(), "wait", "host", "web1") }()
	}
	eventually(t, "all three were admitted", func() bool {
		return f.waiting.Load() >= 2 && len(f.Records(audit.Filter{Kind: audit.Attempt, Tools: []string{"wait"}})) == 3
	})
	if open, running := f.open.Load(), f.waiting.Load(); open != 2 || running != 2 {
		t.Errorf("%d connections, %d calls", open, running)
	}
	close(f.release)
	for range 3 {
		wantText(t, <-ended, "done")
	}
	eventually(t, "the idlest was closed", func() bool { return f.open.Load() == 2 })
	if f.Stop(); f.open.Load() != 0 {
		t.Error("connections outlived the server")
	}
}

func TestIdleCallersMakeRoom(t *testing.T) {
	t.Parallel()
	f := start(t, "server.callers = 2")
	for i := range 5 {
		s := f.Connect(f.Token("user"+strconv.Itoa(i), "viewer"), servertest.Stateless, nil)
		wantText(t, s.Ask(t.Context(), "file_list", "host", "web1", "path", "/var/log"), "nginx")
	}
	eventually(t, "their connections went with them", func() bool { return f.open.Load() == 2 })
	var busy *server.Caller
	for _, who := range []string{"alice", "bob"} {
		eventually(t, who+" found room", func() bool {
			busy, _ = f.Caller(policy.Identity{User: who, Roles: []string{"viewer"}})
			return busy != nil
		})
	}
	carol := f.Token("carol", "viewer")
	f.post(t, carol, listHosts).want(t, 503, "")
	busy.Release()
	f.post(t, carol, listHosts).want(t, 200, "web1")
	eventually(t, "the idle caller expired, and the busy one stayed", func() bool { return f.CallersAfter(time.Hour) == 1 })
}

func TestShutdownDrains(t *testing.T) {
	eachRevision(t, func(t *testing.T, revision string) {
		for drain, want := range map[string]string{"10m": "done", "1s": "cancelled"} {
			f := start(t, "limits.timeout = '5m'\nserver.drain = '"+drain+"'")
			token := f.Token("alice", "viewer")
			f.Connect(token, servertest.Stateful, nil) // its standing stream must not hold the drain up
			ended := make(chan answer)
			headers := []string{"Mcp-Protocol-Version", revision, "Mcp-Method", "tools/call", "Mcp-Name", "wait"}
			params := `"name":"wait","arguments":{"host":"web1"}`
			if revision == servertest.Stateful {
				headers = append(headers, "Mcp-Session-Id", f.send(t, f.request(t, "POST", "/mcp", token, initialize)).header.Get("Mcp-Session-Id"))
			} else {
				params += "," + meta
			}
			go func() {
				ended <- f.post(t, token, `{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{`+params+`}}`, headers...)
			}()
			eventually(t, "the call began", func() bool { return f.waiting.Load() == 1 })
			go f.Stop()
			eventually(t, "the port closed", func() bool { return f.get(t, "/readyz", "").status == 0 })
			if want == "done" {
				close(f.release)
			}
			(<-ended).want(t, 200, want)
			f.Stop()
			if records := servertest.Start(t, "", server.Options{StateDir: f.Options().StateDir}).Records(audit.Filter{User: "alice"}); len(records) != 2 {
				t.Errorf("%+v", records)
			}
		}
	})
}

func TestMetricsHoldNothingOfACall(t *testing.T) {
	t.Parallel()
	f := start(t, "[roles.metrics]\nhosts = []\ntools = []")
	s := f.Connect(f.Token("alice", "viewer"), servertest.Stateless, nil)
	wantText(t, s.Ask(t.Context(), "file_read", "host", "web1", "path", "/var/log/nginx/access.log"), "from-nginx")
	s.Ask(t.Context(), "made_up_tool")
	f.get(t, "/made-up-path", "").want(t, 404, "")
	f.get(t, "/metrics", "").want(t, 401, "")
	scraper := f.Token("prometheus", "metrics")
	wantText(t, f.get(t, "/metrics", scraper).body,
		`auscult_calls_total{status="ok",tool="file_read"} 1`, `auscult_calls_total{status="not_found",tool="other"} 1`,
		`auscult_turned_away_total{reason="login"} 1`, `auscult_http_responses_total{code="404"} 1`, "auscult_host_connections 1", "auscult_callers 2",
		"!alice", "!web1", "!nginx", "!made_up", "!made-up")
	f.post(t, scraper, listHosts).want(t, 400, "none of this caller's roles")
}
