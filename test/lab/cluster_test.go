//go:build lab

package lab_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/approval/approvaltest"
	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/test/lab"
)

// team is servers in one host, on one configuration. Each is the unit serverPORT.
type team struct{ *lab.Host }

const teamLimits = "\n[hosts.local]\n[limits]\ncalls_per_minute = 60000\nburst = 20000\n"

func startTeam(t *testing.T, h *lab.Host, settings string, ports ...int) team {
	t.Helper()
	if err := h.InstallServer(); err != nil {
		t.Fatal(err)
	}
	h.Write(t, "/etc/auscult/config.toml", settings, 0o644)
	s := team{h}
	s.start(t, ports...)
	return s
}

func (s team) start(t *testing.T, ports ...int) {
	t.Helper()
	var script string
	for _, port := range ports {
		script += "systemd-run -q --collect --uid root "
		if port != 8001 { // as on another machine: only the first has the state directory that commands use
			script += fmt.Sprintf("--setenv XDG_STATE_HOME=/var/lib/server%d ", port)
		}
		script += fmt.Sprintf("--unit server%d auscult-server --behind-proxy --listen :%[1]d\n", port)
	}
	s.Run(t, script)
	for _, port := range ports {
		s.awaitReadiness(t, port, http.StatusOK)
	}
}

func (s team) url(port int) string { return fmt.Sprintf("http://%s:%d", s.Addr, port) }

func (s team) awaitReadiness(t *testing.T, port, want int) {
	t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	lab.Eventually(t, func() error {
		answer, err := client.Get(s.url(port) + "/readyz")
		if err != nil {
			return err
		}
		defer answer.Body.Close()
		if text, _ := io.ReadAll(answer.Body); answer.StatusCode != want {
			return fmt.Errorf("port %d says %s", port, text)
		}
		return nil
	})
}

func (s team) token(t *testing.T, name string) string {
	t.Helper()
	return s.Run(t, "auscult-server token create --role admin --name "+name)
}

func (s team) dial(t *testing.T, port int, token, revision string) *lab.Session {
	t.Helper()
	session, err := lab.Dial(t.Context(), s.url(port)+"/mcp", token, revision)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// crowd is clients that call without pause, and connect again after any failure. Each call has a mark of its own.
type crowd struct {
	stop func()

	mu       sync.Mutex
	answered [][]string // by client
	failures int
}

// crowd has a client of the newest revision, and one of an older, for each token.
func (s team) crowd(t *testing.T, port int, tokens ...string) *crowd {
	var wg sync.WaitGroup
	stopped := make(chan struct{})
	c := &crowd{answered: make([][]string, 2*len(tokens)), stop: sync.OnceFunc(func() {
		close(stopped)
		wg.Wait()
	})}
	t.Cleanup(c.stop)
	for i := range c.answered {
		wg.Go(func() {
			var session *lab.Session
			var err error
			for n, pause := 0, time.Duration(0); ; n++ {
				select {
				case <-stopped:
					return
				case <-time.After(pause):
				}
				if session == nil {
					session, err = lab.Dial(t.Context(), s.url(port)+"/mcp", tokens[i/2], []string{"", "2025-06-18"}[i%2])
				}
				mark := fmt.Sprint("call-", i, "-", n)
				if err == nil {
					err = markedCall(t, session, mark)
				}
				c.mu.Lock()
				if pause = 0; err == nil {
					c.answered[i] = append(c.answered[i], mark)
				} else {
					c.failures, session, pause = c.failures+1, nil, 50*time.Millisecond
				}
				c.mu.Unlock()
			}
		})
	}
	return c
}

func markedCall(t *testing.T, session *lab.Session, mark string) error {
	reply, err := session.Try(t.Context(), "file_list", lab.Args{"host": "local", "path": "/etc/auscult", "match": mark})
	if err == nil && reply.IsError {
		return errors.New(reply.Text)
	}
	return err
}

// goesOn waits until every client has had more answers, and returns the failures so far.
func (c *crowd) goesOn(t *testing.T) (failures int) {
	t.Helper()
	const more = 5
	var before []int
	lab.Eventually(t, func() (err error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		for i, marks := range c.answered {
			if before = append(before, len(marks)); len(marks) < before[i]+more {
				err = fmt.Errorf("client %d gets no answers", i)
			}
		}
		failures = c.failures
		return err
	})
	return failures
}

// wantRecords stops the crowd, and finds both records of every answered call in a chain that verifies.
func (s team) wantRecords(t *testing.T, c *crowd) {
	t.Helper()
	c.stop()
	s.Run(t, "auscult-server audit verify")
	kinds := map[string]string{}
	for line := range strings.Lines(s.Run(t, "auscult-server audit export")) {
		var r audit.Record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		for _, arg := range r.Args {
			if arg.Name == "match" {
				kinds[arg.Value] += string(r.Kind) + " " + r.Status
			}
		}
	}
	for _, marks := range c.answered {
		for _, mark := range marks {
			if kinds[mark] != "attempt outcome ok" {
				t.Errorf("%s was answered, and its records are %q", mark, kinds[mark])
			}
		}
	}
	t.Logf("%d calls are on record; %d requests failed", len(kinds), c.failures)
}

func (s team) kill(t *testing.T, port int) {
	t.Helper()
	s.Run(t, fmt.Sprint("systemctl kill -s KILL server", port))
	s.Await(t, fmt.Sprint("! systemctl cat server", port))
}

func TestServerKilledUnderLoad(t *testing.T) {
	t.Parallel()
	s := startTeam(t, lab.Bare(t, lab.BaseImage), teamLimits, 8001)
	token := s.token(t, "alice")
	c := s.crowd(t, 8001, token, token, token, token)
	for range 2 {
		c.goesOn(t)
		s.kill(t, 8001)
		s.start(t, 8001)
	}
	if c.goesOn(t) == 0 {
		t.Error("no client noticed")
	}
	s.wantRecords(t, c)
}

// balance starts nginx on port 8000, as docs/cluster.md sets it up, less TLS.
func (s team) balance(t *testing.T) {
	t.Helper()
	page, err := os.ReadFile(lab.ModuleDir() + "/docs/cluster.md")
	if err != nil {
		t.Fatal(err)
	}
	_, site, _ := strings.Cut(string(page), "```nginx\n")
	site, _, _ = strings.Cut(regexp.MustCompile(`ssl_cert.*`).ReplaceAllString(site, ""), "```")
	site = strings.NewReplacer("10.0.0.11:8000", s.Addr+":8001", "10.0.0.12:8000", s.Addr+":8002", "443 ssl", "8000; add_header Served-By $upstream_addr").Replace(site)
	s.Write(t, "/etc/nginx/conf.d/auscult.conf", site, 0o644)
	s.Run(t, "systemctl restart nginx")
}

func TestTwoServersOnOnePostgreSQL(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.FullImage)
	// Recovery would sync every file, which takes long on an overlay. Killed processes lose no write without it.
	h.Run(t, `pg_conftool set fsync off; systemctl start postgresql
		su - postgres -c "psql -q -c \"CREATE USER auscult PASSWORD 'Xq81hunter'\" -c 'CREATE DATABASE auscult OWNER auscult'"`)
	s := startTeam(t, h, "[server]\ndatabase = 'postgres://auscult:Xq81hunter@127.0.0.1/auscult'\n"+
		"[tools]\ntoolsets = ['change']\n[paths]\nwrite = ['/srv']"+teamLimits, 8001, 8002)
	s.balance(t)

	t.Run("tokens are shared", func(t *testing.T) {
		token := s.token(t, "leaver")
		sessions := []*lab.Session{s.dial(t, 8001, token, ""), s.dial(t, 8002, token, "")}
		for _, session := range sessions {
			session.Call(t, "host_list", nil)
		}
		s.Run(t, "auscult-server token revoke leaver")
		for _, session := range sessions {
			if _, err := session.Try(t.Context(), "host_list", nil); err == nil {
				t.Error("a revoked token still works")
			}
		}
	})

	t.Run("grants are shared", func(t *testing.T) {
		key, token := approvaltest.New(t, "alice"), s.token(t, "granted")
		s.Write(t, config.HostApprovers, key.Line(), 0o644)
		s.Write(t, "/root/approver", string(key.Private), 0o600)
		wantGranted := func(want bool) {
			t.Helper()
			for _, port := range []int{8001, 8002} {
				reply, err := s.dial(t, port, token, "").Try(t.Context(), "run_script", lab.Args{"script": "echo $((6 * 7))"})
				if got := err == nil && !reply.IsError && strings.Contains(reply.Text, "42"); got != want {
					t.Errorf("port %d: %s, %v", port, reply.Text, err)
				}
			}
		}
		wantGranted(false)
		granting := lab.OnTerminal(t, s.Command(lab.Root, "auscult-server", "grant", "script", "--host", "local", "--approver-key", "/root/approver"))
		granting.Answer("Passphrase", approvaltest.Passphrase)
		wantOutput(t, granting.Finish(), 0, "script")
		wantGranted(true)
		s.Run(t, "auscult-server stop")
		wantGranted(false)
	})

	// A token for each server, whichever way the balancer's hash falls.
	served := map[string]string{}
	for i := 0; len(served) < 2; i++ {
		token := s.token(t, fmt.Sprint("user", i))
		served[s.Run(t, "curl -sI -H 'Authorization: Bearer "+token+"' 127.0.0.1:8000/healthz | grep ^Served-By")] = token
		if i == 30 {
			t.Fatal("the balancer uses one server")
		}
	}
	var tokens []string
	for _, token := range served {
		tokens = append(tokens, token, token)
	}
	c := s.crowd(t, 8000, tokens...)
	if failures := c.goesOn(t); failures > 0 {
		t.Errorf("%d requests failed before any fault", failures)
	}

	t.Run("one is killed", func(t *testing.T) {
		s.dial(t, 8001, tokens[0], "").Call(t, "propose_file_write", lab.Args{"path": "/srv/proposed.conf", "content": "new"})
		s.kill(t, 8001)
		if c.goesOn(t) == 0 {
			t.Error("no client noticed")
		}
		if text := s.dial(t, 8002, tokens[0], "").Call(t, "change_status", nil); !strings.Contains(text, "/srv/proposed.conf") {
			t.Errorf("the other server does not know its proposal:\n%s", text)
		}
		s.start(t, 8001)
	})
	outage := func(t *testing.T, begin, end string) {
		session := s.dial(t, 8002, tokens[0], "")
		s.Run(t, begin)
		if reply, err := session.Try(t.Context(), "system_info", nil); err == nil && !reply.IsError {
			t.Errorf("a call was answered: %s", reply.Text)
		}
		s.awaitReadiness(t, 8002, http.StatusServiceUnavailable)
		s.Run(t, end)
		s.awaitReadiness(t, 8002, http.StatusOK)
		c.goesOn(t)
	}
	t.Run("the database crashes", func(t *testing.T) {
		outage(t, "systemctl kill -s KILL 'postgresql@*'; systemctl stop 'postgresql@*'", "systemctl restart postgresql")
	})
	t.Run("the database falls silent", func(t *testing.T) {
		lab.Full(t)
		outage(t, "iptables -I INPUT -p tcp --dport 5432 -j DROP", "iptables -D INPUT 1")
	})
	t.Run("one freezes in its turn", func(t *testing.T) {
		lab.Full(t)
		const inTurn = `su - postgres -c "psql -Atc \"SELECT 1 FROM pg_stat_activity WHERE state = 'idle in transaction' AND backend_xid IS NOT NULL AND state_change < now() - interval '0.1s'\"" | grep -q 1`
		s.Await(t, "systemctl kill -s CONT server8002; sleep 0.1; systemctl kill -s STOP server8002; sleep 0.2;"+inTurn)
		s.dial(t, 8001, tokens[0], "").Call(t, "host_list", nil)
		s.Run(t, "systemctl kill -s CONT server8002")
		c.goesOn(t)
	})
	s.wantRecords(t, c)
	s.Run(t, "auscult-server audit list --caller leaver --tool host_list --outcome ok | grep '^2 records'; ! journalctl -u 'server*' | grep Xq81hunter")
}
