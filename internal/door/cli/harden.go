package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/harden"
	"github.com/auscult/auscult/internal/policy"
)

type hardenFlags struct {
	harden.Plan
	key, ca, approvers string
	apply, remove      bool
}

func (a *app) hardenCommand() *cobra.Command {
	var flags hardenFlags
	cmd := &cobra.Command{
		Use: "harden HOST", GroupID: otherGroup, Short: "Put a host behind a gate, so that its key gets no shell.",
		Long: "Put a host behind a gate, so that its key gets no shell. Without --apply or --remove, it prints the set-up for review.\n" +
			"It uses your own login, which must be root or have sudo without a password.",
		Example:     examples("harden", []string{"web1 # review", "web1 --apply", "web1 --apply --root # the gate sees everything", "web1 --remove"}),
		Annotations: map[string]string{createsConfig: "yes"},
		RunE: a.administer(func(ctx context.Context, s *desk, names []string) error {
			targets, err := s.engine.Policy().Hosts(cmp.Or(strings.Join(names, ","), ","))
			if err != nil || len(targets) != 1 || targets[0].Mode == config.ModeLocal {
				return exit{exitUsage, cmp.Or(err, errors.New("name one host that is reached over SSH"))}
			}
			return s.harden(ctx, targets[0], flags)
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&flags.apply, "apply", false, "Set it up, or bring it up to date, and use it from now on.")
	f.BoolVar(&flags.remove, "remove", false, "Take it down, for every caller.")
	f.BoolVar(&flags.Root, "root", false, "Run the gate as root, through one exact sudo rule.")
	f.StringVar(&flags.Binary, "binary", "", "Install this `FILE` instead of the running program.")
	f.StringVar(&flags.Caller, "caller", "", "The key's `NAME` in the host's records. Default: your user name.")
	f.StringVar(&flags.key, "key", "", "The gate's private key `FILE`, made if absent. Default: gate_key beside the configuration.")
	f.StringVar(&flags.approvers, "approvers", "", "Replace the host's list of approvers with this `FILE`.")
	f.StringVar(&flags.ca, "ca", "", "Instead of a key, let in a team server whose SSH authority has the public keys in `FILE`.")
	cmd.MarkFlagsMutuallyExclusive("ca", "key")
	cmd.MarkFlagsMutuallyExclusive("ca", "caller")
	cmd.MarkFlagsMutuallyExclusive("apply", "remove")
	return cmd
}

func (s *desk) harden(ctx context.Context, t *policy.Target, flags hardenFlags) error {
	admin, err := harden.Login(ctx, s.engine.SSH(t.Name, t.Admin))
	if err != nil {
		return err
	}
	if flags.remove {
		return s.act(ctx, []string{t.Name}, func() (string, error) { return s.removeGate(ctx, admin, t) })
	}
	if u, err := user.Current(); err == nil && flags.Caller == "" {
		flags.Caller = strings.NewReplacer(".", "-", `\`, "-", "@", "-", " ", "-").Replace(u.Username)
	}
	key, err := config.LocalPath(cmp.Or(flags.key, s.options.Config.Host(t.Name).GateKey, filepath.Join(filepath.Dir(s.file), "gate_key")), "")
	if err = cmp.Or(err, admin.Fits(flags.Plan)); err != nil {
		return err
	}
	if flags.ca != "" {
		flags.Authorities, err = harden.Authorities(flags.ca)
	} else if err = harden.CheckCaller(flags.Caller); err == nil {
		flags.PublicKey, err = harden.PublicKey(ctx, key)
	}
	if err != nil {
		return err
	}
	if flags.approvers != "" {
		text, err := os.ReadFile(flags.approvers)
		if err != nil {
			return err
		}
		list, err := approval.ParseList(flags.approvers, text)
		if err != nil {
			return err
		}
		flags.Approvers = &list
	}
	if !flags.apply {
		script, err := flags.Script()
		if err == nil {
			_, err = io.WriteString(s.Stdout, script)
			rest := `, runs this, and sets mode = "gate" in ` + s.file
			if flags.ca != "" {
				rest = " and runs this"
			}
			_, _ = fmt.Fprintf(s.Stderr, "nothing on %s was changed; --apply copies the binary%s\n", t.Name, rest)
		}
		return err
	}
	if flags.ca != "" { // the login is the server's, so there is none to set up or check here
		return s.act(ctx, []string{t.Name}, func() (string, error) {
			remarks, err := admin.Apply(ctx, flags.Plan)
			if err == nil {
				remarks += t.Name + ` has a gate for that authority; give it mode = "gate" in the server's configuration`
			}
			return remarks, err
		})
	}
	if err := s.act(ctx, []string{t.Name}, func() (string, error) { return s.applyGate(ctx, admin, t, flags.Plan, key) }); err != nil {
		return err
	}
	return s.check(ctx, []string{t.Name})
}

func (s *desk) applyGate(ctx context.Context, admin *harden.Admin, t *policy.Target, plan harden.Plan, key string) (string, error) {
	useGate := func(d *config.Draft) error {
		return d.SetHost(t.Name, config.Host{Mode: config.ModeGate, GateKey: key}, "mode", "gate_key")
	}
	if _, err := config.Preview(s.file, useGate); err != nil {
		return "", err
	}
	remarks, err := admin.Apply(ctx, plan)
	if err != nil {
		return remarks, err
	}
	if plan.Approvers != nil {
		remarks += describeApprovers(approval.List{File: t.Name + ":" + config.HostApprovers, Approvers: plan.Approvers.Approvers}) + "\n"
	}
	notice, err := s.edit(useGate)
	return remarks + t.Name + " has a gate, whose policy is " + config.GatePolicy + " there" + notice, err
}

func (s *desk) removeGate(ctx context.Context, admin *harden.Admin, t *policy.Target) (string, error) {
	remarks, err := admin.Remove(ctx)
	if err != nil || t.Mode != config.ModeGate {
		return remarks, err
	}
	_, err = s.edit(func(d *config.Draft) error {
		return d.SetHost(t.Name, config.Host{Mode: config.ModeSSH}, "mode", "gate_key")
	})
	return remarks + t.Name + " has no gate, and is reached over plain SSH again", err
}
