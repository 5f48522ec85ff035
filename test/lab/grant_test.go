//go:build lab

package lab_test

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/auscult/auscult/internal/approval/approvaltest"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/test/lab"
)

// typing runs a command on a terminal, and gives each of its prompts the passphrase.
func typing(t *testing.T, cmd *exec.Cmd, passphrase string, prompts ...string) lab.Output {
	t.Helper()
	term := lab.OnTerminal(t, cmd)
	for _, prompt := range prompts {
		term.Answer(prompt, passphrase)
	}
	return term.Finish()
}

func makeApprover(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	wantOutput(t, typing(t, cmd, approvaltest.Passphrase, "New passphrase", "again"), 0, "alice approves with", "SHA256:")
}

func granting(t *testing.T, cmd *exec.Cmd) lab.Output {
	t.Helper()
	return typing(t, cmd, approvaltest.Passphrase, "Passphrase")
}

// listener is a client that hears of changes to the list of tools.
type listener struct {
	*lab.Session
	changed chan struct{}
}

func listenTo(t *testing.T, server *exec.Cmd) listener {
	t.Helper()
	changed := make(chan struct{}, 64)
	client := mcp.NewClient(&mcp.Implementation{Name: "lab", Version: "1"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
	})
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return listener{&lab.Session{ClientSession: session}, changed}
}

// hears waits in silence for a notice after which run_script is listed, or is not.
func (l listener) hears(t *testing.T, listed bool) {
	t.Helper()
	for {
		select {
		case <-l.changed:
		case <-time.After(time.Minute):
			t.Fatal("no notice that listed is", listed)
		}
		list, err := l.ListTools(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		if slices.ContainsFunc(list.Tools, func(each *mcp.Tool) bool { return each.Name == "run_script" }) == listed {
			return
		}
	}
}

func (l listener) script(t *testing.T, host, script string) string {
	reply, err := l.Try(t.Context(), "run_script", lab.Args{"host": host, "script": script})
	return fmt.Sprint(reply.Text, err)
}

func (l listener) want(t *testing.T, host, words string) {
	t.Helper()
	if got := l.script(t, host, "echo $((6 * 7))"); !strings.Contains(got, words) {
		t.Errorf("on %s, no %q in: %s", host, words, got)
	}
}

// stops checks that a command ends a client's running script.
func (l listener) stops(t *testing.T, h *lab.Host, host string, stop *exec.Cmd) {
	t.Helper()
	answer := make(chan string)
	go func() { answer <- l.script(t, host, "setsid sleep 1d & sleep 1d") }()
	h.Await(t, "pgrep -f '^sleep 1d'")
	wantOutput(t, lab.Finish(t, stop), 0, "1 grant has ended")
	if got := <-answer; !strings.Contains(got, "ran auscult stop") {
		t.Error(got)
	}
	h.Await(t, noScriptLeft)
	l.hears(t, false)
	l.want(t, host, "which is off")
}

func TestGrantOnThisMachine(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Configure(t, "limits.timeout = '2m'\n[hosts.local]\n[hosts.twin]\nmode = 'local'\n[hosts.plain]\n")
	as := func(line string) *exec.Cmd { return h.Auscult(lab.LocalDiag, strings.Fields(line)...) }
	client := listenTo(t, as("mcp"))
	client.want(t, "local", "which is off")

	wantOutput(t, granting(t, as("grant script")), 1, "auscult approver init")
	makeApprover(t, as("approver init --name alice"))
	wantOutput(t, lab.Finish(t, as("grant script")), 1, "needs a person at a terminal")
	wantOutput(t, typing(t, as("grant script"), "a guess", "Passphrase"), 1, "not the approver key's passphrase")
	wantOutput(t, granting(t, as("grant script --host plain")), 1, "never runs over plain SSH")
	wantOutput(t, lab.Finish(t, as("grant scirpt")), 1, "closest is script")
	wantOutput(t, lab.Finish(t, as("grant script --for 2d")), 2, "to 24h")
	client.want(t, "local", "which is off")

	wantOutput(t, granting(t, as("grant script --host local --for 30m")), 0, "alice granted the script toolset on local until")
	client.hears(t, true)
	client.want(t, "local", "42")
	client.want(t, "twin", "not on twin")
	wantOutput(t, lab.Finish(t, as("grant")), 0, "script on local until")
	client.script(t, "local", "# "+strings.Repeat("é ", 4000)+"\necho the-end; DB_PASSWORD=hunter2")
	client.stops(t, h, "local", as("stop"))

	// The host's list, once there is one, is the only one, and only if it is root's.
	h.Write(t, config.HostApprovers, "", 0o644)
	wantOutput(t, granting(t, as("grant script")), 1, "not an approver's")
	h.Run(t, "install -o diag /home/diag/.config/auscult/approvers "+config.HostApprovers)
	wantOutput(t, granting(t, as("grant script")), 1, "must belong to root")
	h.Run(t, "chown root "+config.HostApprovers)
	wantOutput(t, granting(t, as("grant script --for 2s")), 0, "alice granted")
	lab.Eventually(t, func() error {
		if got := client.script(t, "local", "true"); !strings.Contains(got, "which is off") {
			return fmt.Errorf("it has not lapsed: %s", got)
		}
		return nil
	})

	h.Run(t, "echo 'not toml' >>/etc/auscult/config.toml")
	wantOutput(t, lab.Finish(t, as("stop")), 0, "warning:", "0 grants have ended")
	h.Configure(t, "")

	log := lab.Finish(t, as("audit export"))
	wantOutput(t, log, 0, `"tool":"approver init"`, "alice granted", "not the approver key's passphrase", `"rule":"grant by alice until`,
		`"tool":"stop"`, "ran auscult stop", `"kind":"part"`, "echo the-end")
	if strings.Contains(log.Stdout, "hunter2") || strings.Contains(log.Stdout, approvaltest.Passphrase) {
		t.Error("a secret is in the log")
	}
	wantOutput(t, lab.Finish(t, as("audit verify")), 0, "")
}

func TestGrantThroughAGate(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.BaseImage)
	h.Configure(t, "limits.timeout = '2m'\n")
	name := h.Alias(lab.Root)
	outside := func(line string) *exec.Cmd {
		return h.Outside(append(strings.Fields(line), "--ssh-config", h.SSHConfig)...)
	}
	makeApprover(t, outside("approver init --name alice"))
	wantOutput(t, lab.Finish(t, outside("harden "+name+" --apply --approvers "+h.Scratch+"/config/auscult/approvers")), 0, "alice  SHA256:")
	wantOutput(t, h.CLI(t, lab.LocalDiag, "approver", "list"), 0, config.HostApprovers+" lists:", "alice")

	client := listenTo(t, outside("mcp"))
	wantOutput(t, granting(t, outside("grant script --host "+name)), 0, "a gate must allow it too")
	client.want(t, name, "which is off") // at the gate
	h.Write(t, config.GatePolicy, "tools.toolsets = ['script']\nlimits.timeout = '2m'\n", 0o644)
	client.want(t, name, "42")
	client.stops(t, h, name, outside("stop"))
}
