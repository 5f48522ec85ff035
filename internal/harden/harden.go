// Package harden sets a gate up on a host, takes it down, and proves what its key cannot do.
// Only a person runs it, with their own administrator's login.
package harden

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"strings"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/child"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/ssh"
)

// installed is outside PATH, so that it is neither taken for nor replaces the host's own copy.
const installed = "/usr/local/libexec/auscult/auscult"

var (
	//go:embed common.sh
	commonScript string
	//go:embed apply.sh
	applyScript string
	//go:embed remove.sh
	removeScript string
)

// Plan is one host's gate.
type Plan struct {
	// Caller names the key in the host's records.
	Caller    string
	PublicKey string
	// Authorities, in place of those two, are trusted to sign certificates that name their callers.
	Authorities []string
	// Binary is the file to install; empty means this program.
	Binary string
	Root   bool
	// Approvers, if not nil, replaces the host's list.
	Approvers *approval.List
}

// CheckCaller accepts names that mean nothing special to sh, sshd or sudo.
func CheckCaller(name string) error {
	if name == "" || len(name) > 32 || name[0] == '-' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != "" {
		return fmt.Errorf("%q cannot name a caller; give up to 32 letters, digits, dashes and underscores with --caller", name)
	}
	return nil
}

func fill(script string, pairs ...string) string {
	pairs = append(pairs, "@ACCOUNT@", config.GateAccount, "@INSTALLED@", installed, "@CERTIFIED@", ssh.CertifiedGate, "@POLICY@", config.GatePolicy, "@APPROVERS@", config.HostApprovers,
		"@STATE@", config.GateState)
	return strings.NewReplacer(pairs...).Replace(commonScript + script)
}

// RemoveScript undoes every Plan on a host.
func RemoveScript() string { return fill(removeScript) }

// Script is the whole set-up, apart from copying the binary.
func (p Plan) Script() (string, error) {
	if len(p.Authorities) > 0 {
		p.Caller, p.PublicKey = "+ca", strings.Join(p.Authorities, "\n")
	} else if err := CheckCaller(p.Caller); err != nil {
		return "", err
	}
	sum, err := p.sum()
	root := "no"
	if p.Root {
		root = "yes"
	}
	script := applyScript
	if p.Approvers != nil {
		script += "\n# Who may approve changes. This replaces the list.\ncat >$approvers.new <<'LIST'\n" + p.Approvers.Text() + "LIST\nmv $approvers.new $approvers\n"
	}
	return fill(script, "@SHA256@", sum, "@CALLER@", p.Caller, "@KEY@", p.PublicKey, "@ROOT@", root), err
}

func (p Plan) open() (*os.File, error) {
	if p.Binary != "" {
		return os.Open(p.Binary)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.Open(self)
}

func (p Plan) sum() (string, error) {
	f, err := p.open()
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return hex.EncodeToString(h.Sum(nil)), err
}

// Admin is an administrator's login: root, or an account with sudo that needs no password.
type Admin struct {
	client  ssh.Client
	sudo    string
	machine string
	// gateSum is that of the binary installed now, if any.
	gateSum string
}

// Login looks at the host, and changes nothing.
func Login(ctx context.Context, c ssh.Client) (*Admin, error) {
	a := &Admin{client: c}
	out, err := a.run(ctx, "echo; echo facts $(id -u) $(uname -m) $(sha256sum "+installed+" 2>/dev/null)", nil)
	if err != nil {
		return nil, err
	}
	_, line, _ := strings.Cut(out, "\nfacts ")
	facts := append(strings.Fields(line), "")
	if len(facts) < 3 {
		return nil, fmt.Errorf("this login has no shell on %s; harden needs an administrator's", c.Name)
	}
	if a.machine, a.gateSum = facts[1], facts[2]; facts[0] != "0" {
		a.sudo = "sudo -n "
	}
	return a, nil
}

// Fits reports why a plan's binary cannot run on the host, if that is known.
func (a *Admin) Fits(p Plan) error {
	ours := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
	if p.Binary == "" && (runtime.GOOS != "linux" || a.machine != ours && a.machine != runtime.GOARCH) {
		return fmt.Errorf("%s needs a binary for Linux on %s, which this one is not; give one with --binary FILE", a.client.Name, a.machine)
	}
	return nil
}

// Apply carries out a plan, and returns the host's remarks.
func (a *Admin) Apply(ctx context.Context, p Plan) (string, error) {
	script, err := p.Script()
	if err != nil {
		return "", err
	}
	if a.gateSum == "" || !strings.Contains(script, "sha256="+a.gateSum+"\n") {
		binary, err := p.open()
		if err != nil {
			return "", err
		}
		defer binary.Close()
		if _, err := a.run(ctx, "umask 022; mkdir -p "+path.Dir(installed)+" && cat >"+installed+".new", binary); err != nil {
			return "", err
		}
	}
	return a.script(ctx, script)
}

// Remove takes the gate down, and returns the host's remarks.
func (a *Admin) Remove(ctx context.Context) (string, error) { return a.script(ctx, RemoveScript()) }

// script reads all of its text before it runs any, so that a lost connection runs none.
func (a *Admin) script(ctx context.Context, script string) (string, error) {
	out, err := a.run(ctx, "echo; echo remarks; exec sh", strings.NewReader("{\n"+script+"} </dev/null\n"))
	_, remarks, _ := strings.Cut(out, "\nremarks\n")
	return remarks, err
}

// run takes one line without quotes, which every login shell then passes to sh as it is.
func (a *Admin) run(ctx context.Context, line string, stdin io.Reader) (string, error) {
	cmd, err := a.client.Command(ctx, "exec "+a.sudo+"sh -c '"+line+"'")
	if err != nil {
		return "", err
	}
	stdout, stderr := child.Buffer{Limit: 1 << 20}, child.Buffer{Limit: 16 << 10}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	const sshFailed = 255
	switch err = cmd.Run(); {
	case err == nil:
		return stdout.String(), nil
	case cmd.ProcessState == nil || cmd.ProcessState.ExitCode() == sshFailed:
		return "", a.client.Explain(ctx, stderr.String())
	case a.sudo != "" && ssh.Said(stderr.String())("sudo:", "sudo-rs:"):
		return "", fmt.Errorf("%s; log in as root or with sudo that needs no password, or run the printed script by hand", ssh.LastWords(stderr.String()))
	}
	return "", errors.New("on " + a.client.Name + ": " + strings.Join(strings.Fields(stderr.String()), " "))
}
