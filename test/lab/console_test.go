//go:build lab

package lab_test

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/door/web/webtest/browser"
	"github.com/auscult/auscult/internal/llm/llmtest"
	"github.com/auscult/auscult/test/lab"
)

const (
	consolePolicy = `[tools]
toolsets = ["change"]

[paths]
write = ["/etc/nginx"]

[change]
units = ["nginx"]
`
	// markup would change the title, or add an element, if a page took it for HTML.
	markup = `<img id=forged src=x onerror="document.title='forged'"><script>document.title='forged'</script>`

	ownPassword, ownPassphrase = "a long enough password", "several unrelated words"
)

// startConsole runs the real program for the first time, and returns the link that it prints.
func startConsole(t *testing.T, h *lab.Host, settings string) (link string) {
	program, err := lab.Build("./cmd/auscult-server")
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"server.toml": settings,
		"server_ssh":  "UserKnownHostsFile " + h.Scratch + "/server_known_hosts\nIdentitiesOnly yes\nIdentityAgent none\n",
	} {
		if err := os.WriteFile(h.Scratch+"/"+name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command(program, "--listen", "127.0.0.1:0", "--config", h.Scratch+"/server.toml", "--ssh-config", h.Scratch+"/server_ssh")
	var log bytes.Buffer
	cmd.Env, cmd.Stderr = h.Environ(), &log
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // Wait tells if it had gone
		if err := cmd.Wait(); err != nil || t.Failed() || strings.Contains(log.String(), ownPassword) {
			t.Errorf("the server ended with %v:\n%s", err, &log)
		}
	})
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "http://") {
			return lines.Text()
		}
	}
	t.Fatal("no link was printed")
	return ""
}

// journey is an administrator at the console, with one broken host behind a gate.
type journey struct {
	*browser.Browser
	t *testing.T
	h *lab.Host
}

// $SCREENSHOTS names a folder for pictures of every page.
func TestConsoleFromSetUpToSignOut(t *testing.T) {
	t.Parallel()
	h := stage(t, loadStagings(t, "faults/config-nginx.sh")[0], loadStagings(t, "faults/deleted-open.sh")[0])
	h.Write(t, config.GatePolicy, consolePolicy, 0o644)
	h.Write(t, "/root/markup", markup, 0o644)
	h.Run(t, `systemd-run -q /usr/lib/sysstat/sadc -S DISK 1 48 /var/log/sysstat/sa01; mkdir -p /var/log/shop
		for n in 1 2 3; do logger -t shop -p err "order $n failed for $(cat /root/markup)"; done; logger -t shop -p err "order book is closed"`)
	gateKey := h.Scratch + "/gate_key"
	wantOutput(t, lab.Finish(t, h.Outside("harden", h.Alias(lab.Root), "--apply", "--root", "--caller", "console", "--key", gateKey,
		"--config", h.Scratch+"/harden.toml", "--ssh-config", h.SSHConfig)), 0)

	model := llmtest.Start(t, config.Anthropic, llmtest.Use("log_search", "host", "web1", "match", "id=forged"),
		llmtest.Use("propose_file_edit", "host", "web1", "path", "/etc/nginx/conf.d/tuning.conf", "old_text", "gzipp on;", "new_text", "gzip_vary on;"),
		llmtest.Say("I proposed a fix. The log also says: "+markup))
	address, token, _ := strings.Cut(startConsole(t, h, consolePolicy+"\n"+model.Config("claude")), "/welcome")
	j := journey{browser.Open(t, address), t, h}
	j.setUp("/welcome" + token)
	j.addHost(gateKey)
	j.editPolicy()
	j.seeFault()
	j.makeKey()
	j.chat()
	j.approveFix()
	j.findInHistory()
	j.manageAccess()

	j.Click("#signout", "")
	j.See("#notice", "signed out")
	j.Go("/history")
	j.See("h1", "Sign in")
}

// look also checks that nothing on the page took the log's markup for its own.
func (j journey) look(name string) {
	j.t.Helper()
	j.Settle()
	if j.Eval(`document.querySelector("#forged, main img") || document.title == "forged"`) != "false" {
		j.t.Errorf("%s took a log line for HTML", name)
	}
	j.Look(name)
}

func (j journey) setUp(link string) {
	j.Go(link)
	j.Fill("form", "name", "ada", "password", ownPassword, "again", ownPassword)
	j.look("set-up")
	j.Keys("\r")
	j.See("#notice", "Your password is set")
	j.Go(link)
	j.See(".alert", "was used")

	j.Go("/")
	j.Fill("form", "name", "ada", "password", "not her password\r")
	j.See(".alert", "is wrong")
	j.look("sign-in")
	j.Fill("form", "password", ownPassword+"\r")
	j.See("h2", "No hosts yet")
	if cookies := j.Eval("document.cookie"); cookies != "" {
		j.t.Errorf("a script can read %s", cookies)
	}
}

func (j journey) addHost(key string) {
	j.Click("a", "Add a host")
	j.Fill("#add-host", "name", "web1", "address", j.h.Addr, "user", config.GateAccount, "key", key, "read", "/var/log/shop", "groups", "web")
	j.Click("[name=gate]", "")
	j.Click("#add-host button", "Check its key")
	j.See(".fingerprint", j.h.Run(j.t, "ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub | cut -d' ' -f2"))
	j.look("settings-hosts")
	if trusted, _ := os.ReadFile(j.h.Scratch + "/server_known_hosts"); len(trusted) > 0 {
		j.t.Errorf("trusted before anyone was asked: %s", trusted)
	}
	j.Click("#trust", "")
	j.See("#notice", "added web1")
	j.Click("button", "Recheck key")
	j.See("#notice", "which is trusted")
}

// editPolicy adds the same machine without privileges, and one that refuses connections.
func (j journey) editPolicy() {
	j.Click(".tabs a", "Policy")
	j.See("textarea", "")
	j.Eval("seen.focus(), seen.selectionStart = seen.value.length")
	j.Keys("\r[hosts.web1-diag]\rssh = 'diag@" + j.h.Addr + "'\rkey = '" + j.h.Key + "'\r\r[hosts.db1]\rssh = '" + j.h.Addr + "'\rprot")
	j.Click("#policy button", "Check")
	j.See(".alert", "server.toml")
	j.Eval(`seen = document.querySelector("textarea"), seen.value = seen.value.replace(/prot$/, "port = 2299")`)
	j.Click("#policy button", "Check")
	j.See(".diff .added", "+port = 2299")
	j.look("settings-policy")
	j.Click("#save", "")
	j.See("#notice", "in force")
}

func (j journey) seeFault() {
	j.Click("nav a", "Fleet")
	j.See("tr.critical", "web1")
	j.See("tr.unseen", "db1")
	j.look("fleet")
	j.Keys("/")
	j.Until(`document.activeElement.name == "q"`)
	j.Fill(".filter", "q", "@web")
	j.Until(`document.querySelectorAll("[data-row]").length == 1`)
	j.Eval("document.activeElement.blur()")
	j.Keys("j\r")

	j.See("#findings .finding", "gzipp")
	j.See("#use .gauge.critical", "/var/lib/orders")
	j.See("#metrics figure", "cpu")
	j.See("#events li", markup)
	j.look("host")
	j.Click("#findings .offer summary", "service_status")
	j.See("#findings .answer", "failed")
	j.Click("#logs .pattern summary", "failed for <img")
	if lines := j.See("#logs .answer", "3 matches"); strings.Count(lines, markup) < 3 || strings.Contains(lines, "book is closed") {
		j.t.Errorf("the pattern opens into:\n%s", lines)
	}
	j.look("host-opened")

	j.Click("a", "Run a tool")
	j.Click(".side a", "log_search")
	j.Fill("form", "arg.match", "id=forged\r")
	j.See("#answers", markup)
	j.look("console")
}

func (j journey) makeKey() {
	j.Click(".person a", "ada")
	j.Fill("#key", "password", ownPassword, "passphrase", ownPassphrase, "again", ownPassphrase+"\r")
	j.h.Write(j.t, config.HostApprovers, j.See("#key .secret code", "ssh-ed25519")+"\n", 0o644)
	j.look("account")
}

func (j journey) chat() {
	j.Click("nav a", "Console")
	j.Click(".tabs a", "Chat")
	j.Fill("#ask", "question", "Why is nginx down on web1?\r")
	j.See("#entries .answer", markup)
	j.See("#entries a", "Review this proposal")
	j.See("#entries .words", markup)
	j.See("#entries .end", "")
	j.look("chat")
}

func (j journey) approveFix() {
	const file = "cat /etc/nginx/conf.d/tuning.conf"
	j.Click("nav a", "Approvals")
	j.See("#pending", "1")
	j.look("approvals")
	j.Click("[data-row]", "tuning.conf")
	j.See(".head", "asked by ada")
	j.See(".diff .removed", "-gzipp on;")
	j.See(".exact", "gzip_vary on;")
	j.look("approval")
	j.Fill("#approve", "password", "not her password", "passphrase", ownPassphrase+"\r")
	j.See(".alert", "not your password")
	j.Fill("#approve", "password", ownPassword, "passphrase", "not her passphrase\r")
	j.See(".alert", "not the approver key's passphrase")
	wantOnHost := func(text string) {
		j.t.Helper()
		if got := j.h.Run(j.t, file); !strings.Contains(got, text) {
			j.t.Fatalf("want %q on the host, got %q", text, got)
		}
	}
	wantOnHost("gzipp")
	j.Fill("#approve", "passphrase", ownPassphrase+"\r")
	j.See("#state", "applied")
	wantOnHost("gzip_vary")

	edit := j.Eval("location.pathname")
	proposeRestart := func() {
		j.Go("/console?tool=propose_unit_change&host=web1&unit=nginx&action=restart")
		j.Click("button", "Run")
		j.Click("#answers a", "Review this proposal")
		j.Settle()
	}
	proposeRestart()
	j.Fill("#approve", "password", ownPassword, "passphrase", ownPassphrase+"\r")
	j.See("#outcome dt", "gone")
	j.h.Run(j.t, "systemctl is-active nginx")

	j.Go(edit)
	j.Click("#undo summary", "")
	j.See("#undo .diff .added", "+gzipp on;")
	j.look("approval-applied")
	j.Fill("#approve", "password", ownPassword, "passphrase", ownPassphrase+"\r")
	j.See("#state", "undone")
	wantOnHost("gzipp")

	proposeRestart()
	j.Click("#reject", "")
	j.See("#state", "rejected")
}

func (j journey) findInHistory() {
	j.Click("nav a", "History")
	j.See("#chain", "chain intact")
	j.look("history")
	j.Fill(".search", "user", "ada", "host", "web1", "tool", "approve\r")
	j.Until(`document.querySelectorAll(".records details").length == 2`)
	j.Settle()
	j.Click(".records summary", "approve")
	j.See(".records pre", "approved by ada")
	j.Fill(".search", "tool", "log_search", "text", "id=forged\r")
	j.Settle()
	j.Click(".records summary", "id=forged")
	j.See(".records pre", "<img id=forged")
	j.look("history-opened")
}

func (j journey) manageAccess() {
	j.Go("/settings/users")
	j.Fill("#add-user", "name", "grace\r")
	j.See(".secret", "/welcome#")
	j.look("settings-users")
	j.Click(".tabs a", "Roles")
	j.See("td", "grace")
	j.look("settings-roles")
	j.Click(".tabs a", "Tokens")
	j.Click("#add-token button", "Create")
	session, err := lab.Dial(j.t.Context(), j.URL+"/mcp", j.See(".secret code", "auscult_"), "")
	if err != nil {
		j.t.Fatal(err)
	}
	defer session.Close()
	if hosts := session.Call(j.t, "host_list", nil); !strings.Contains(hosts, "web1") {
		j.t.Error(hosts)
	}
	j.look("settings-tokens")
}
