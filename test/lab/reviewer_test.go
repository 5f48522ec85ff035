//go:build lab

package lab_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/llm/llmtest"
	"github.com/auscult/auscult/test/lab"
)

// lendProvider makes a scripted provider answer at the same loopback address inside a host.
func lendProvider(t *testing.T, h *lab.Host, p *llmtest.Server) {
	t.Helper()
	u, err := url.Parse(p.Model.URL)
	if err != nil {
		t.Fatal(err)
	}
	tunnel := exec.CommandContext(t.Context(), "ssh", "-F", h.SSHConfig, "-N", "-R", u.Host+":"+u.Host, h.Alias(lab.Root))
	if err := tunnel.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tunnel.Wait() }) // the test's end has killed it
	p.Model.KeyFile = "/srv/app/provider.txt"
	h.Write(t, p.Model.KeyFile, llmtest.Key, 0o644)
	h.Await(t, "ss -ltn | grep "+u.Host)
}

func TestReviewerCoversWhatComesOverMCP(t *testing.T) {
	t.Parallel()
	c := upForChanges(t, lab.BaseImage, lab.LocalRoot)
	p := llmtest.Start(t, config.OpenAI)
	lendProvider(t, c.Host, p)
	settings := strings.Replace(changePolicy, "['change']", "['change', 'script']\npaths.read = ['/srv/app']\nlimits.timeout = '2m'", 1) +
		"[hosts.local]\n[hosts.twin]\nmode = 'local'\n" + p.Config("judge")
	s := startTeam(t, c.Host, settings, 8001)
	client := s.dial(t, 8001, s.token(t, "bob"), "")
	ask := func(words, name string, args lab.Args) string {
		t.Helper()
		if args["host"] == nil {
			args["host"] = "local"
		}
		reply, err := client.Try(t.Context(), name, args)
		if err != nil || !strings.Contains(reply.Text, words) || strings.Contains(reply.Text, "My view") {
			t.Fatalf("%s: want %q and no verdict, got %v: %s", name, words, err, reply.Text)
		}
		return reply.Text
	}
	script := lab.Args{"host": "local,twin", "script": "echo $((6 * 7))"}
	ask("42", "run_script", script)                               // it is off by default
	ask("denied", "file_read", lab.Args{"path": p.Model.KeyFile}) // although its folder is granted

	c.Write(t, "/etc/auscult/config.toml", settings+"[reviewer]\nmodel = 'judge'\n", 0o644)
	c.sh("systemctl kill -s HUP server8001")
	c.Await(t, "journalctl -u server8001 | grep reloaded")
	verdict := func(decision string) llmtest.Step {
		return llmtest.Use("verdict", "decision", decision, "reason", "My view is "+decision)
	}
	failure := llmtest.Step{Status: http.StatusUnauthorized}
	p.Then(verdict("pass"), verdict("block"), failure) // one review serves both hosts
	ask("42", "run_script", script)
	if asked := p.Last().Lines[0]; !strings.Contains(asked, "echo $((6 * 7))") {
		t.Error(asked)
	}
	ask("looks like a secret", "run_script", lab.Args{"script": "password=x;id"})
	for _, words := range []string{"the reviewer blocked this", "gave no verdict"} {
		if text := ask(words, "run_script", script); strings.Contains(text, "42") {
			t.Error("it ran:", text)
		}
	}

	c.sh("printf 'password=hunter2hunter2\\nsize=1\\n' >/srv/app/app.conf; systemd-run -q --unit nap sleep 1d")
	proposals := map[string]lab.Args{
		"propose_file_write":  {"path": "/srv/app/new.conf", "content": "a\n"},
		"propose_file_edit":   {"path": "/srv/app/app.conf", "old_text": "size=1", "new_text": "size=2"},
		"propose_unit_change": {"unit": "nginx", "action": "restart"},
		"propose_signal":      {"pid": c.sh("systemctl show -P MainPID nap"), "signal": "TERM"},
		"propose_script":      {"script": "touch /srv/app/ran # password=hunter2hunter2"},
	}
	for name, args := range proposals {
		p.Then(verdict("block"))
		if ask("the reviewer blocked this", name, args); !strings.Contains(p.Last().Lines[0], name) {
			t.Error(p.Last().Lines)
		}
	}
	p.Then(failure, verdict("pass"))
	ask("gave no verdict", "propose_script", proposals["propose_script"])
	answer := ask("nothing has changed yet", "propose_file_edit", proposals["propose_file_edit"])
	link := regexp.MustCompile(`http://localhost:8001/approvals/(\w+)`).FindStringSubmatch(answer)
	if link == nil || !strings.Contains(p.Last().Lines[0], "+size=2") {
		t.Fatalf("want a link, and a diff for the reviewer:\n%s\n%s", answer, p.Last().Lines)
	}
	c.wantHost("curl -so /dev/null -w '%{redirect_url}' "+link[0], "http://localhost:8001/signin?next=%2Fapprovals%2F"+link[1])

	// A pass has approved nothing, and no verdict goes back to a model.
	c.wantHost("ls /srv/app | xargs; tail -1 /srv/app/app.conf; systemctl is-active nap", "app.conf provider.txt\nsize=1\nactive")
	if reply, err := client.Try(t.Context(), "change_status", lab.Args{}); err != nil || strings.Count(reply.Text, "blocked") < 6 || strings.Contains(reply.Text, "My view") {
		t.Error(reply.Text, err)
	}
	records := c.sh("auscult-server audit export; journalctl -u server8001")
	if all := fmt.Sprint(records, p.Requests()); !strings.Contains(records, "My view is block") || strings.Contains(all, "hunter2") || strings.Contains(all, llmtest.Key) {
		t.Error(all)
	}
}
