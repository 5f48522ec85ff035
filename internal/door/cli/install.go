package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/install"
)

// installer is one run of install.
type installer struct {
	desk
	client install.Client
	server install.Server
	// tool and host are those of the call that proves the entry. Without a tool, none is made.
	tool, host string
	// remote says that this call goes through ssh.
	remote           bool
	printOnly, oauth bool
}

func (a *app) installCommand() *cobra.Command {
	in := installer{desk: desk{app: a}}
	cmd := &cobra.Command{
		Use: "install CLIENT", GroupID: otherGroup, Short: "Add Auscult to an assistant: " + strings.Join(install.Names(), ", ") + ".",
		Long: "Add Auscult to an assistant: " + strings.Join(install.Names(), ", ") + ".\n" +
			"--host, --profile and the other global flags become those of the server. One call is proven before the client's file is\n" +
			"changed, and the rest of that file is kept, with a backup.",
		Example: examples("install", []string{
			"claude-code # offers the aliases in your ssh_config",
			"cursor --host web1 --host db1 --profile restricted",
			"codex --url https://auscult.example.com/mcp # a team server; the token stays in $AUSCULT_TOKEN",
			"goose --print # only show the entry",
		}),
		ValidArgs: install.Names(),
		RunE: func(cmd *cobra.Command, operands []string) (err error) {
			if len(operands) != 1 {
				return errors.New("name one client: " + strings.Join(install.Names(), ", "))
			}
			if in.client, err = install.Find(operands[0]); err != nil {
				return err
			}
			if in.cmd = cmd; cmd.Flags().Changed("url") {
				err = in.teamServer()
			} else {
				err = in.localServer(cmd.Context())
			}
			if err != nil {
				return err
			}
			return failed(in.run(cmd.Context()))
		},
	}
	f := cmd.Flags()
	f.BoolVar(&in.printOnly, "print", false, "Print the entry, and run and change nothing.")
	f.StringVar(&in.server.URL, "url", "", "Use the team server at this `URL`.")
	f.StringVar(&in.server.TokenEnv, "token-env", "AUSCULT_TOKEN", "With --url, the client takes the token from the variable `NAME`.")
	f.BoolVar(&in.oauth, "oauth", false, "With --url, the client signs in at the server's identity provider.")
	cmd.MarkFlagsMutuallyExclusive("token-env", "oauth")
	return cmd
}

func (in *installer) teamServer() error {
	for _, flag := range []string{"host", "allow-path", "toolset", "tool", "config", "profile", "ssh-config", "sudo"} {
		if in.cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s does not go with --url; on a team server, your roles decide", flag)
		}
	}
	switch s := &in.server; {
	case in.oauth:
		s.TokenEnv = ""
	case !regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`).MatchString(s.TokenEnv):
		return errors.New("--token-env takes the name of a variable, in capitals, and never the token")
	case os.Getenv(s.TokenEnv) != "":
		in.tool = "host_list"
	}
	return install.CheckURL(in.server.URL)
}

func (in *installer) run(ctx context.Context) error {
	home, err := config.LocalPath("~", "")
	if err != nil {
		return err
	}
	file, err := config.LocalPath(in.client.File(install.System{OS: runtime.GOOS, Home: home, Getenv: os.Getenv}), "")
	if err != nil {
		return err
	}
	alone, _, err := in.client.Add(nil, in.server)
	if err != nil {
		return err
	} else if in.printOnly {
		_, _ = fmt.Fprintln(in.Stderr, "for", file+":")
		_, err = in.Stdout.Write(alone)
		return err
	}
	var changed, replaced bool
	add := func(old []byte) (text []byte, err error) {
		text, replaced, err = in.client.Add(old, in.server)
		if changed = string(text) != string(old); err != nil {
			return nil, fmt.Errorf("%s is left as it is, because %w", file, err)
		}
		return text, nil
	}
	// A file that will be refused is refused before any host is called. It is read again after, since its client may be running.
	old, err := os.ReadFile(file)
	if err == nil {
		_, err = add(old)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := in.prove(ctx); err != nil {
		return err
	}
	backup, err := config.Rewrite(file, add)
	switch {
	case err != nil:
		return err
	case !changed:
		in.say(file + " already has this entry")
		return nil
	case backup != "":
		in.say("the file as it was is in " + backup)
	}
	if replaced {
		in.say("an earlier entry was replaced whole, with any settings of the client's that were in it")
	}
	subject := cmp.Or(in.host, "my hosts")
	if subject == config.Local {
		subject = "this machine"
	}
	in.say(fmt.Sprintf("wrote the entry auscult to %s\nrestart %s%s, and ask it: what is wrong with %s?", file, in.client.Title, in.client.Start, subject))
	return nil
}

func (in *installer) prove(ctx context.Context) error {
	s := in.server
	if s.TokenEnv != "" {
		in.say(fmt.Sprintf("%s must be started with the token in $%s; the file only names that variable", in.client.Title, s.TokenEnv))
	}
	if in.tool == "" {
		in.say("not proven: no call can be made without a token")
		return nil
	}
	answer, err := s.Prove(ctx, in.tool, in.host)
	switch {
	case err != nil && s.URL != "":
		return fmt.Errorf("nothing was changed, because the server gave no answer: %w; check the URL and $%s", err, s.TokenEnv)
	case err != nil:
		fix := "see auscult doctor"
		if in.remote {
			fix += ", and if that passes, name the agent (IdentityAgent) and any ProxyCommand by full path in ssh_config"
		}
		return fmt.Errorf("nothing was changed, because %s failed in the bare environment that a client gives: %w; %s", in.tool, err, fix)
	case s.URL != "":
		in.say("proven: the server answers, and the model will reach:\n" + answer)
	default:
		in.say("proven: " + strings.TrimSuffix(in.tool+" on "+in.host, " on ") + " answers in the bare environment that a client gives")
	}
	return nil
}
