package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/inventory"
	"github.com/auscult/auscult/internal/ssh"
)

func (a *app) hostsAddCommand() *cobra.Command {
	var h config.Host
	var fingerprint string
	var offline bool
	cmd := &cobra.Command{
		Use: "add NAME [DESTINATION]", Short: "Add a host, after a person has checked its key.",
		Long: "Add a host, after a person has checked its key. Without a destination, NAME is an alias that ssh knows.\n" +
			"--sudo, --profile and --allow-path become the host's own settings.",
		Example: examples("hosts add", []string{
			"web1 --group web",
			"db1 ops@192.0.2.7 --port 2222 --key ~/.ssh/db --sudo",
			"web2 --fingerprint SHA256:... # in a script",
		}),
		Args: cobra.RangeArgs(1, 2), Annotations: map[string]string{createsConfig: "yes"},
		RunE: a.administer(func(ctx context.Context, s *desk, operands []string) (err error) {
			if len(operands) > 1 {
				h.SSH = operands[1]
			}
			if h.Profile, h.Read = config.Profile(a.flags.profile), a.flags.AllowPaths; a.flags.Sudo {
				h.Sudo = new(true)
			}
			if h.Key != "" && !strings.HasPrefix(h.Key, "~") {
				if h.Key, err = config.LocalPath(h.Key, ""); err != nil {
					return err
				}
			}
			return s.act(ctx, operands[:1], func() (string, error) { return s.add(ctx, operands[0], h, fingerprint, offline) })
		}),
	}
	f := cmd.Flags()
	f.StringVar(&h.SSH, "ssh", "", "The `DESTINATION`: user@address, or ssh://user@address:port.")
	f.StringVar(&h.User, "user", "", "Log in as `USER`.")
	f.IntVar(&h.Port, "port", 0, "The SSH port `N`.")
	f.StringVar(&h.Key, "key", "", "Log in with the private key in `FILE`.")
	f.StringVar(&h.PasswordEnv, "password-env", "", "Log in with the password in the variable `NAME`.")
	f.StringSliceVar(&h.Groups, "group", nil, "Put it in the group `NAME`. Repeats.")
	f.StringVar((*string)(&h.Mode), "mode", "", "`MODE`: ssh, or gate if this login is a gate's.")
	f.StringVar(&fingerprint, "fingerprint", "", "Trust the host's key if it has this `SHA256` fingerprint.")
	f.BoolVar(&offline, "offline", false, "Do not contact the host, and trust no key.")
	cmd.MarkFlagsMutuallyExclusive("fingerprint", "offline")
	return cmd
}

func (s *desk) add(ctx context.Context, name string, h config.Host, fingerprint string, offline bool) (string, error) {
	addition := inventory.Addition{Name: name, Host: h}
	target, err := addition.Target(s.file, s.Tools)
	if err != nil {
		return "", err
	}
	var trusted string
	if !offline && target.Mode != config.ModeLocal {
		if trusted, err = s.trust(ctx, s.engine.SSH(target.Name, target.Login), fingerprint); err != nil {
			return "", err
		}
	}
	notice, err := s.edit(addition.Edit)
	if err != nil {
		return trusted, err
	}
	return trusted + "added " + name + " to " + s.file + notice, nil
}

// trust asks the person about a key that is unknown, unless they gave its fingerprint.
func (s *desk) trust(ctx context.Context, c ssh.Client, fingerprint string) (string, error) {
	return inventory.Trust(ctx, c, fingerprint, func(key ssh.HostKey) error {
		switch presents := inventory.Presents(c.Name, key); {
		case s.options.Terminal == nil:
			return fmt.Errorf("%s, which is unknown; compare it with ssh-keygen -l on the host, then give it with --fingerprint", presents)
		case !s.confirm(ctx, presents+".\nCompare it with ssh-keygen -lf /etc/ssh/ssh_host_*_key.pub on the host. Trust it? Type yes: "):
			return errors.New("nothing was trusted or added")
		}
		return nil
	})
}

func (s *desk) confirm(ctx context.Context, question string) bool {
	answer := strings.ToLower(s.ask(ctx, question))
	return answer == "yes" || answer == "y"
}

func (s *desk) ask(ctx context.Context, question string) string {
	_, _ = fmt.Fprint(s.Stderr, question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(s.Stdin).ReadString('\n') // no answer is not yes
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		return line
	case <-ctx.Done():
		return ""
	}
}
