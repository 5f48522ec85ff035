package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/engine/internal/child"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/status"
)

// PersonTimeout is how long a connection may wait for someone to type a passphrase or touch a key.
const PersonTimeout = 3 * time.Minute

// Terminal is a person who can be asked.
type Terminal interface {
	Password(prompt string) (string, error)
}

// Dialer says how to reach a host.
type Dialer struct {
	// Name is the host's name in messages.
	Name string
	// Destination is given to ssh. If empty, the stream runs on this machine.
	Destination string
	ConfigFile  string
	// PassEnv names further variables that ssh needs, as for a ProxyCommand.
	PassEnv        []string
	ConnectTimeout time.Duration
	Sudo           bool
	// Spare keeps a second stream ready, for a process that outlives its calls.
	Spare bool
	// Terminal is nil unless a person is there.
	Terminal Terminal
}

func (d Dialer) command(remote string) (*exec.Cmd, error) {
	if d.Destination == "" {
		cmd := exec.Command("/bin/sh", "-c", remote) //nolint:noctx // it outlives the call that starts it
		cmd.Env, cmd.SysProcAttr = host.Environment(), child.Attributes(true)
		return cmd, nil
	}
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		return nil, status.Errorf(status.Unavailable, "ssh is not on PATH; install the OpenSSH client")
	}
	args := []string{"-T", "-a", "-x", "-k", "-e", "none"}
	if d.ConfigFile != "" {
		args = append(args, "-F", d.ConfigFile)
	}
	options := []string{
		"StrictHostKeyChecking=yes", "UpdateHostKeys=no", "ClearAllForwardings=yes", "Tunnel=no", "PermitLocalCommand=no",
		"RemoteCommand=none", "ControlMaster=no", "LogLevel=ERROR", "ServerAliveInterval=5", "ServerAliveCountMax=3",
		fmt.Sprintf("ConnectTimeout=%d", max(1, int(d.ConnectTimeout.Seconds()))),
	}
	if d.Terminal == nil {
		options = append(options, "BatchMode=yes")
	}
	for _, option := range options {
		args = append(args, "-o", option)
	}
	cmd := exec.Command(ssh, append(args, "--", d.Destination, remote)...) //nolint:noctx // as above
	cmd.Env, cmd.SysProcAttr = d.environment(), child.Attributes(d.Terminal == nil)
	return cmd, nil
}

// environment is what ssh needs to find the user's keys, agent and tickets, and nothing else of ours.
func (d Dialer) environment() []string {
	env := []string{}
	for _, name := range slices.Concat([]string{
		"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK", "SSH_SK_PROVIDER",
		"KRB5CCNAME", "KRB5_CONFIG", "SystemRoot", "ProgramData", "USERPROFILE", "USERNAME", "ComSpec",
	}, d.PassEnv) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

var (
	errNeedsPassword = errors.New("sudo needs a password")
	// errDropped is how sshd sheds load, so it is worth another try.
	errDropped = errors.New("the server closed the connection before login")
)

func (d Dialer) interrupted(err error) error {
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return status.Errorf(status.Timeout, "%s did not answer while connecting and logging in; check it with: %s", d.Name, d.check())
}

// check is the command with which a person can see the failure for themselves.
func (d Dialer) check() string {
	switch {
	case d.Destination == "":
		return "sudo -v"
	case d.ConfigFile != "":
		return "ssh -F " + d.ConfigFile + " " + d.Destination
	}
	return "ssh " + d.Destination
}

// explain turns what ssh, sudo or the login shell said into a cause and a way out.
func (d Dialer) explain(stderr string) error {
	stderr = strings.TrimSpace(stderr)
	said := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(stderr, p) })
	}
	lines := strings.Split(strings.ReplaceAll(stderr, "\r", ""), "\n")
	// Behind a proxy, the last line only says that the proxy gave up.
	if len(lines) > 1 && strings.Contains(lines[len(lines)-1], "UNKNOWN") {
		lines = lines[:len(lines)-1]
	}
	last := strings.TrimPrefix(lines[len(lines)-1], "ssh: ")
	switch {
	case said("IDENTIFICATION HAS CHANGED", "REVOKED HOST KEY"):
		return status.Errorf(status.Denied, "the host key of %s has changed, which may be an attack; a person can compare its fingerprint with: %s", d.Name, d.check())
	case said("Host key verification failed"):
		return status.Errorf(status.Denied, "the host key of %s is unknown; a person can check and accept its fingerprint with: %s", d.Name, d.check())
	case said("Permission denied (", "Too many authentication failures"):
		return status.Errorf(status.Denied, "login failed (%s); if the key has a passphrase, load it with ssh-add", strings.TrimSuffix(last, "."))
	case said("a password is required", "interactive authentication is required"):
		return status.Errorf(status.Denied, "%w on %s; run at a terminal, or give the account NOPASSWD sudo", errNeedsPassword, d.Name)
	case said("sudo: not found", "sudo: command not found"):
		return status.Errorf(status.Unavailable, "sudo is not installed on %s; log in as root, or go without sudo", d.Name)
	case said("sudoers", "sudo:", "not allowed to execute", "may not run sudo"):
		return status.Errorf(status.Denied, "%s; the account needs full sudo, or go without it", strings.TrimSuffix(last, "."))
	case said("banner exchange") && said("timed out"):
		return status.Errorf(status.Timeout, "%s accepted the connection but sent no SSH banner; check it with: %s", d.Name, d.check())
	case said("timed out", "not responding"):
		return status.Errorf(status.Timeout, "%s; check it with: %s", last, d.check())
	case said("kex_exchange_identification") && !said("refused", "resolve", "No route"):
		return status.Errorf(status.Unavailable, "%w; check it with: %s", errDropped, d.check())
	}
	return status.Errorf(status.Unavailable, "%s; check it with: %s", cmp.Or(last, "the login gave no POSIX shell"), d.check())
}
