//go:build lab

package server_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/engine/enginetest"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/host/hosttest"
	"github.com/auscult/auscult/internal/login/logintest"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/server"
	"github.com/auscult/auscult/internal/server/servertest"
	"github.com/auscult/auscult/internal/tools"
	"github.com/auscult/auscult/test/lab"
)

// node runs a program from a directory in test/ that "make test" has installed.
func node(t *testing.T, leastVersion int, dir, program string, args ...string) lab.Output {
	t.Helper()
	dir = filepath.Join(lab.ModuleDir(), "test", dir)
	_, err := os.Stat(dir + "/node_modules")
	lab.Need(t, err)
	if exec.Command("node", "-e", fmt.Sprintf("process.exit(+(parseInt(process.versions.node) < %d))", leastVersion)).Run() != nil {
		lab.Need(t, fmt.Errorf("node on PATH is older than %d", leastVersion))
	}
	cmd := exec.CommandContext(t.Context(), "node", append([]string{filepath.Join(dir, program)}, args...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir}
	return lab.Finish(t, cmd)
}

func fakeHosts(*policy.Target) (host.System, error) { return hosttest.New(), nil }

func TestConformance(t *testing.T) {
	t.Parallel()
	// The suite's reference server has tools, prompts and resources that exist just to be tested.
	fixture := regexp.MustCompile(`(tool|prompt) ["'](test_|json_schema_2020)|Tool 'json_schema|Resource not found|"resources/subscribe"|` +
		`no tool with x-mcp-header|(Expected|initial) InputRequiredResult`)
	both := []string{"completion-complete", "dns-rebinding-protection", "prompts-list", "resources-list", "server-sse-multiple-streams", "tools-list"}
	for revision, must := range map[string][]string{
		"2025-11-25": {"logging-set-level", "ping", "server-initialize", "server-session-lifecycle"},
		"2026-07-28": {"caching", "http-header-validation", "input-required-result-unsupported-methods", "input-required-result-validate-input", "sep-2164-resource-not-found"},
	} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			r := servertest.Start(t, "[hosts.web1]", server.Options{Connect: fakeHosts})
			// The suite cannot log in, so a proxy does, and leaves all else as it came.
			token := r.Token("suite", "viewer")
			proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(req *httputil.ProxyRequest) {
				req.SetURL(&url.URL{Scheme: "http", Host: r.Address})
				req.Out.Host = req.In.Host
				req.Out.Header.Set("Authorization", "Bearer "+token)
			}})
			defer proxy.Close()
			results := t.TempDir()
			out := node(t, 22, "mcpcheck", "node_modules/.bin/conformance", "server", "--url", proxy.URL+"/mcp", "--suite", "all", "--spec-version", revision, "-o", results)
			for _, name := range slices.Concat(both, must) {
				if !regexp.MustCompile(`✓ ` + name + `: [1-9]\d* passed, 0 failed`).MatchString(out.Stdout) {
					t.Errorf("%s did not pass", name)
				}
			}
			files, _ := filepath.Glob(results + "/*/checks.json")
			for _, file := range files {
				var checks []struct{ ID, Status, ErrorMessage string }
				if text, _ := os.ReadFile(file); json.Unmarshal(text, &checks) != nil {
					t.Errorf("%s cannot be read", file)
				}
				for _, c := range checks {
					if c.Status == "FAILURE" && !fixture.MatchString(c.ErrorMessage) {
						t.Errorf("%s: %s", c.ID, c.ErrorMessage)
					}
				}
			}
			if len(files) < 30 {
				t.Errorf("%d scenarios ran: %+v", len(files), out)
			}
		})
	}
}

func TestInspectorFindsNothing(t *testing.T) {
	t.Parallel()
	r := servertest.Start(t, enginetest.EveryToolset(tools.All())+"\n[hosts.local]\n[hosts.web1]", server.Options{Connect: fakeHosts})
	for _, era := range []string{"legacy", "modern"} {
		out := node(t, 22, "mcpcheck", "node_modules/.bin/mcp-inspector", "--cli", r.URL()+"/mcp", "--method", "tools/list", "--strict",
			"--protocol-era", era, "--header", "Authorization: Bearer "+r.Token("inspector", "admin"))
		if listed := strings.Count(out.Stdout, `"inputSchema"`); out.Exit != 0 || out.Stderr != "" || listed != len(tools.All()) {
			t.Errorf("%s: exit %d, with %d tools: %s", era, out.Exit, listed, out.Stderr)
		}
	}
}

func TestTypeScriptClientLogsIn(t *testing.T) {
	t.Parallel()
	f := start(t, oauth(logintest.New(t), ""))
	// The first client registers itself, and the second was given its id.
	for i, args := range [][]string{{servertest.Stateless, f.URL() + "/mcp"}, {servertest.Stateful, f.URL() + "/mcp", "auscult"}} {
		out := node(t, 20, "mcpclient", "oauth.mjs", args...)
		wantText(t, out.Stdout+out.Stderr, args[0]+" ok", "web1")
		if records := f.Records(audit.Filter{User: "alice@example.com", Outcome: "ok"}); len(records) != i+1 || records[0].Client != "typescript-client 1" {
			t.Errorf("%+v", records)
		}
	}
}

// This waits out the real deadlines, which is why it is not among the unit tests.
func TestSlowRequestsEndAndSlowAnswersDoNot(t *testing.T) {
	t.Parallel()
	f := start(t, "limits.timeout = '5m'")
	token, ended := f.Token("alice", "viewer"), make(chan string)
	s := f.Connect(token, servertest.Stateless, nil)
	go func() { ended <- s.Ask(t.Context(), "wait", "host", "web1") }()
	eventually(t, "the call began", func() bool { return f.waiting.Load() == 1 })
	begin := func(text string) net.Conn {
		conn, err := net.Dial("tcp", f.Address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		_, _ = io.WriteString(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"+text)
		return conn
	}
	var stalled []net.Conn
	for range 100 {
		stalled = append(stalled, begin("X-Slow: "), begin("Content-Length: 100\r\n\r\n{"))
	}
	body := begin("Authorization: Bearer " + token + "\r\nContent-Length: 100\r\n\r\n{")
	f.post(t, token, listHosts).want(t, 200, "web1")
	resp, err := http.ReadResponse(bufio.NewReader(body), nil)
	if err != nil || resp.Body.Close() != nil || resp.StatusCode != http.StatusRequestTimeout {
		t.Fatal(resp, err)
	}
	for _, conn := range stalled {
		if said, _ := io.ReadAll(conn); strings.Contains(string(said), " 200 ") {
			t.Errorf("%s", said)
		}
	}
	close(f.release)
	wantText(t, <-ended, "done")
}
