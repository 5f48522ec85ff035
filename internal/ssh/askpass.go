package ssh

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/auscult/auscult/internal/status"
)

// ssh takes a password only from a terminal or from a helper program, so this program is also that helper.
const (
	passwordVariable = "AUSCULT_ASKPASS_SECRET" //nolint:gosec // a name, not a credential
	accountVariable  = "AUSCULT_ASKPASS_ACCOUNT"
	directVariable   = "AUSCULT_ASKPASS_DIRECT"
)

func (c Client) askpassEnvironment(ctx context.Context) ([]string, error) {
	password := os.Getenv(c.PasswordEnv)
	if password == "" {
		return nil, status.Errorf(status.Denied, "the variable %s, which should hold the password for %s, is not set", c.PasswordEnv, c.Name)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	settings, err := c.Settings(ctx)
	if err != nil {
		return nil, err
	}
	env := []string{
		"SSH_ASKPASS=" + self, "SSH_ASKPASS_REQUIRE=force", "DISPLAY=none", passwordVariable + "=" + password,
		accountVariable + "=" + settings["user"] + "@" + cmp.Or(settings["hostkeyalias"], settings["hostname"]),
	}
	if settings["proxyjump"] == "" && settings["proxycommand"] == "" {
		env = append(env, directVariable+"=1")
	}
	return env, nil
}

// Askpass answers ssh, if ssh started this process as its helper. The exit status is for that case.
func Askpass(args []string, out io.Writer) (exit int, asked bool) {
	password := os.Getenv(passwordVariable)
	if password == "" || len(args) != 1 {
		return 0, false
	}
	// A jump host's ssh asks the same helper, and must not get this host's password. Nor is it an answer
	// to a question about a key.
	prompt, account := args[0], os.Getenv(accountVariable)
	ours := strings.HasPrefix(prompt, account+"'s ") || strings.HasPrefix(prompt, "("+account+") ") || os.Getenv(directVariable) != ""
	if !ours || !strings.Contains(strings.ToLower(prompt), "password") {
		return 1, true
	}
	if _, err := fmt.Fprintln(out, password); err != nil {
		return 1, true
	}
	return 0, true
}
