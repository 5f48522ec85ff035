package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/auscult/auscult/internal/approval"
	"github.com/auscult/auscult/internal/config"
)

func (a *app) approverCommand() *cobra.Command {
	var setup approval.Setup
	initCmd := &cobra.Command{
		Use: "init", Short: "Make your approver key, and list it.", Args: noOperand,
		Example: examples("approver init", []string{"# with a passphrase", "--hardware # on a FIDO key, which asks for a touch"}),
		RunE: a.administer(func(ctx context.Context, s *desk, _ []string) error {
			return s.act(ctx, nil, func() (string, error) { return s.initApprover(ctx, setup) })
		}),
	}
	initCmd.Flags().StringVar(&setup.Name, "name", "", "The approver's `NAME` in the records. Default: your user name.")
	initCmd.Flags().BoolVar(&setup.Hardware, "hardware", false, "Keep the key on a FIDO device.")
	approverKeyFlag(initCmd.Flags())
	cmd := &cobra.Command{
		Use: "approver", GroupID: otherGroup, Short: "Set up the key that approves changes and grants.",
		Args: unknownCommand, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(initCmd, &cobra.Command{
		Use: "list", Short: "List who may approve on this machine.", Args: noOperand,
		RunE: a.administer(func(_ context.Context, s *desk, _ []string) error {
			list, err := approval.LocalList()
			if err == nil {
				s.say(describeApprovers(list))
			}
			return err
		}),
	})
	return cmd
}

func describeApprovers(list approval.List) string {
	lines := []string{list.File + " lists:"}
	for _, a := range list.Approvers {
		lines = append(lines, "  "+a.Name+"  "+a.Fingerprint())
	}
	if len(list.Approvers) == 0 {
		return list.File + " lists nobody; auscult approver init makes a key"
	}
	return strings.Join(lines, "\n")
}

func (s *desk) initApprover(ctx context.Context, setup approval.Setup) (string, error) {
	if u, err := user.Current(); err == nil && setup.Name == "" {
		setup.Name = strings.NewReplacer(`\`, "-", " ", "-").Replace(u.Username)
	}
	person, err := s.approver()
	if err != nil {
		return "", err
	}
	if setup.Key, setup.List, err = s.approverFiles(); err != nil {
		return "", err
	}
	made, err := setup.Run(ctx, person)
	if err != nil {
		return "", err
	}
	done := fmt.Sprintf("%s approves with %s (%s)\n", made.Name, setup.Key, made.Fingerprint())
	enlist := fmt.Sprintf("  sudo mkdir -p /etc/auscult && sudo tee -a %s < %s\n", config.HostApprovers, setup.List)
	switch list, err := approval.LocalList(); {
	case err != nil:
		return done, err
	case !list.Has(made):
		done += "this machine has its own list of approvers, which lacks that key; to add it:\n" + enlist
	case list.File == setup.List:
		done += "any program of yours can edit your list of approvers; to have root keep it:\n" + enlist
	}
	return done + "to approve on a gated host:\n  auscult harden HOST --apply --approvers " + setup.List, nil
}

const approverKeyFlagName = "approver-key"

// approverKeyFlag belongs on every command that calls approverKey.
func approverKeyFlag(f *pflag.FlagSet) {
	f.String(approverKeyFlagName, "", "The approver key's `FILE` ($AUSCULT_APPROVER_KEY). Default: approver_key in your configuration folder.")
}

func (s *desk) approverFiles() (key, list string, err error) {
	if key, list, err = config.ApproverFiles(); err == nil {
		key, err = config.LocalPath(cmp.Or(s.cmd.Flag(approverKeyFlagName).Value.String(), os.Getenv("AUSCULT_APPROVER_KEY"), key), "")
	}
	return key, list, err
}

// approverKey asks the person at the terminal to open their approver key.
func (s *desk) approverKey() (approval.Signer, error) {
	person, err := s.approver()
	if err != nil {
		return nil, err
	}
	file, _, err := s.approverFiles()
	if err != nil {
		return nil, err
	}
	return approval.Open(file, person)
}

func (s *desk) approver() (approval.Person, error) {
	t, ok := s.options.Terminal.(*terminal)
	if !ok {
		return approval.Person{}, errors.New("this needs a person at a terminal; run it in one")
	}
	ctx := s.cmd.Context()
	return approval.Person{Out: s.Stderr, Ask: func(prompt string) (string, error) {
		// A terminal remembers its one answer, and reading it does not end at an interrupt.
		fresh := &terminal{fd: t.fd, out: t.out}
		answered := make(chan struct{})
		go func() { defer close(answered); _, _ = fresh.Password(prompt) }()
		select {
		case <-answered:
			return fresh.Password(prompt)
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}}, nil
}
