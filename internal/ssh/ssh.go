// Package ssh runs the system's ssh, which brings the user's whole set-up, with the options that no
// set-up may loosen: known host keys only, no terminal, and no forwarding of any kind.
package ssh

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/child"
	"github.com/auscult/auscult/internal/status"
)

// Login is who logs in where. What is empty is left to the SSH configuration.
type Login struct {
	// Destination is an alias, user@address or an ssh:// URL.
	Destination string
	User        string
	Port        int
	Key         string
	// PasswordEnv names the variable that holds the password.
	PasswordEnv string
}

// Client reaches one host.
type Client struct {
	Login
	// Name is the host's name in messages.
	Name       string
	ConfigFile string
	// PassEnv names further variables that ssh needs, as for a ProxyCommand.
	PassEnv        []string
	ConnectTimeout time.Duration
	// Private keeps the connection off a ControlMaster, which may be another identity's.
	Private bool
	// Prompt lets ssh ask the person at our terminal.
	Prompt bool
	// Authority, if set, signs Claim for each login; see Certify.
	Authority Authority
	Claim     Claim
}

// Command prepares a login that runs remote. The flags come first, so they override ours.
func (c Client) Command(ctx context.Context, remote string, flags ...string) (*exec.Cmd, error) {
	options := []string{
		"StrictHostKeyChecking=yes", "UpdateHostKeys=no", "ClearAllForwardings=yes", "Tunnel=no", "PermitLocalCommand=no",
		"RequestTTY=no", "RemoteCommand=none", "ControlMaster=no", "LogLevel=ERROR", "ServerAliveInterval=5", "ServerAliveCountMax=3",
		fmt.Sprintf("ConnectTimeout=%d", max(1, int(c.ConnectTimeout.Seconds()))),
	}
	if c.Private || c.User != "" || c.Key != "" || c.PasswordEnv != "" {
		options = append(options, "ControlPath=none")
	}
	if c.Authority != nil { // a certificate that is refused must not give way to a standing key
		options = append(options, "PreferredAuthentications=publickey", "PubkeyAcceptedKeyTypes=ssh-ed25519-cert-v01@openssh.com", "IdentityAgent=none")
	}
	if c.Private && c.Key != "" {
		// ssh would only warn, and log in with the server's default keys.
		if _, err := os.Stat(c.Key); err != nil {
			return nil, status.Errorf(status.Unavailable, "the key for %s cannot be used (%w); the operator can correct key, gate_key or ssh_key", c.Name, err)
		}
	}
	var secrets []string
	switch {
	case c.PasswordEnv != "":
		var err error
		if secrets, err = c.askpassEnvironment(ctx); err != nil {
			return nil, err
		}
		options = append(options, "BatchMode=no", "NumberOfPasswordPrompts=1")
	case !c.Prompt:
		options = append(options, "BatchMode=yes")
	}
	args := append(slices.Clone(flags), "-a", "-x", "-k", "-e", "none")
	for _, option := range options {
		args = append(args, "-o", option)
	}
	cmd, err := c.program(ctx, args, remote)
	if err == nil {
		cmd.Env = append(cmd.Env, secrets...)
	}
	return cmd, err
}

func (c Client) program(ctx context.Context, flags []string, remote string) (*exec.Cmd, error) {
	program, err := exec.LookPath("ssh")
	if err != nil {
		return nil, status.Errorf(status.Unavailable, "ssh is not on PATH; install the OpenSSH client")
	}
	args := slices.Concat(flags, c.Flags(), []string{"--", c.Destination})
	if remote != "" {
		args = append(args, remote)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.SysProcAttr = c.Environment(), child.Attributes(!c.Prompt || c.PasswordEnv != "")
	cmd.Cancel = func() error { return child.Kill(cmd.Process) }
	return cmd, nil
}

// Flags are those that select the configuration and the login.
func (c Client) Flags() []string {
	var flags []string
	if c.ConfigFile != "" {
		flags = append(flags, "-F", c.ConfigFile)
	}
	if c.User != "" {
		flags = append(flags, "-o", "User="+c.User)
	}
	if c.Port != 0 {
		flags = append(flags, "-o", "Port="+strconv.Itoa(c.Port))
	}
	if c.Key != "" {
		flags = append(flags, "-i", c.Key, "-o", "IdentitiesOnly=yes")
	}
	return flags
}

// Environment is what ssh needs to find the user's keys, agent and tickets, and nothing else of ours.
func (c Client) Environment() []string {
	env := []string{}
	for _, name := range slices.Concat([]string{
		"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK", "SSH_SK_PROVIDER",
		"KRB5CCNAME", "KRB5_CONFIG", "SystemRoot", "ProgramData", "USERPROFILE", "USERNAME", "ComSpec",
	}, c.PassEnv) {
		value, ok := os.LookupEnv(name)
		// ssh starts a jump or a proxy through $SHELL, which for a service's account refuses. Without one it uses /bin/sh.
		refuses := name == "SHELL" && (strings.HasSuffix(value, "/nologin") || strings.HasSuffix(value, "/false"))
		if ok && !refuses {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Settings asks ssh what its configuration says of the host, by lower-case keyword. It connects to nothing.
func (c Client) Settings(ctx context.Context) (map[string]string, error) {
	cmd, err := c.program(ctx, []string{"-G"}, "")
	if err != nil {
		return nil, err
	}
	stderr := child.Buffer{Limit: 4 << 10}
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, c.explain(stderr.String())
	}
	settings := map[string]string{}
	for line := range strings.Lines(string(out)) {
		keyword, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if _, seen := settings[keyword]; !seen {
			settings[keyword] = value
		}
	}
	return settings, nil
}
