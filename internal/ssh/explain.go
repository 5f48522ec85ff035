package ssh

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/status"
)

var (
	// ErrDropped is how sshd sheds load, so it is worth another try.
	ErrDropped = errors.New("the server closed the connection before login")
	// ErrUnknownKey is a host that no person has trusted yet.
	ErrUnknownKey = errors.New("is unknown")
)

// Check is the command with which a person can see a failure for themselves.
func (c Client) Check() string {
	return strings.Join(slices.Concat([]string{"ssh"}, c.Flags(), []string{c.Destination}), " ")
}

// WithoutDebug drops the lines that -v adds to ssh's error output. Those with stars advise a post-quantum key exchange.
func WithoutDebug(stderr string) string {
	var kept strings.Builder
	for line := range strings.Lines(stderr) {
		if !slices.ContainsFunc([]string{"debug1: ", "OpenSSH_", "Authenticated to ", "Transferred: ", "Bytes per second: ", "** "},
			func(prefix string) bool { return strings.HasPrefix(line, prefix) }) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// LastWords is the line of error output that tells why a login failed.
func LastWords(stderr string) string {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(WithoutDebug(stderr), "\r", "")), "\n")
	// Behind a proxy, the last lines only say that the proxy gave up.
	for len(lines) > 1 && slices.ContainsFunc([]string{"UNKNOWN", "_exchange_identification", "stdio forwarding failed"},
		func(noise string) bool { return strings.Contains(lines[len(lines)-1], noise) }) {
		lines = lines[:len(lines)-1]
	}
	return strings.TrimSuffix(strings.TrimPrefix(lines[len(lines)-1], "ssh: "), ".")
}

// Explain turns what ssh said of a login into a cause and a way out.
func (c Client) Explain(ctx context.Context, stderr string) error {
	err := c.explain(stderr)
	if !errors.Is(err, ErrUnknownKey) {
		return err
	}
	// This is not ErrUnknownKey, which leads to an offer of trust: the hidden entry may hold another key.
	if file := c.markedKnownHosts(ctx); file != "" {
		return status.Errorf(status.Denied, "the host key of %s cannot be checked: ssh misreads %s, which is UTF-16 or starts with a byte-order mark; "+
			"a person can save it as UTF-8 without one", c.Name, file)
	}
	return err
}

func (c Client) explain(stderr string) error {
	stderr = WithoutDebug(stderr)
	said := Said(stderr)
	last := LastWords(stderr)
	// Since 9.5, ssh no longer says that this was before the banner. It may have been later, so no secret is asked for again.
	closed := strings.HasPrefix(stderr, "Connection closed by ") && c.PasswordEnv == "" && !c.Prompt
	switch {
	case said("IDENTIFICATION HAS CHANGED", "REVOKED HOST KEY"):
		return status.Errorf(status.Denied, "the host key of %s has changed, which may be an attack; a person can compare its fingerprint with: %s", c.Name, c.Check())
	case said("Host key verification failed"):
		return status.Errorf(status.Denied, "the host key of %s %w; a person can check and accept its fingerprint with: %s", c.Name, ErrUnknownKey, c.Check())
	case said("Permission denied (") && c.PasswordEnv != "":
		return status.Errorf(status.Denied, "login failed (%s); check the variable %s", last, c.PasswordEnv)
	case said("Permission denied (") && c.Authority != nil:
		return status.Errorf(status.Denied, "the certificate was refused (%s); check that %s trusts the server's authority for this account, and that its clock is right", last, c.Name)
	case said("Permission denied (") && badKey(stderr) != "":
		return status.Errorf(status.Denied, "login failed (%s); %s", last, badKey(stderr))
	case said("Permission denied (", "Too many authentication failures"):
		return status.Errorf(status.Denied, "login failed (%s); if the key has a passphrase, load it with ssh-add", last)
	case said("banner exchange") && said("timed out"):
		return status.Errorf(status.Timeout, "%s accepted the connection but sent no SSH banner; check it with: %s", c.Name, c.Check())
	case said("timed out", "not responding"):
		return status.Errorf(status.Timeout, "%s; check it with: %s", last, c.Check())
	case (closed || said("_exchange_identification")) && !said("refused", "resolve", "No route", "open failed"):
		return status.Errorf(status.Unavailable, "%w; check it with: %s", ErrDropped, c.Check())
	}
	return status.Errorf(status.Unavailable, "%s; check it with: %s", cmp.Or(last, "the login ended without a word"), c.Check())
}

// badKey words the first private key that ssh would not load, if there was one.
func badKey(stderr string) string {
	_, rest, found := strings.Cut(stderr, `Load key "`)
	if !found {
		return ""
	}
	line, _, _ := strings.Cut(strings.ReplaceAll(rest, "\r", "\n"), "\n")
	file, why, _ := strings.Cut(line, `": `)
	fix := "the operator can correct that"
	switch said := Said(why); {
	case said("bad permissions"):
		fix = "chmod 600 it"
	case said("invalid format", "libcrypto"):
		fix = "it must be a private key in OpenSSH's format, with LF line ends, a final newline and no byte-order mark"
	}
	return "ssh cannot load the key " + file + " (" + why + "); " + fix
}

// Said gives a test of whether error output holds any of some phrases.
func Said(stderr string) func(phrases ...string) bool {
	return func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(stderr, p) })
	}
}
