package cli

import (
	"errors"
	"os"
	"os/user"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/door/gate"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/reserve"
	"github.com/auscult/auscult/internal/wire"
)

func (a *app) gateCommand() *cobra.Command {
	var caller, policyFile string
	cmd := &cobra.Command{
		Use:     "gate --caller NAME",
		GroupID: otherGroup,
		Short:   "Serve one SSH key as its forced command, under this host's own policy.",
		Long: "Serve one SSH key as its forced command, under this host's own policy; auscult harden sets that up.\n" +
			"It takes nothing from the environment or from the client's command line, and records to the journal.",
		Example: indented(`restrict,command="/usr/local/bin/auscult gate --caller alice" ssh-ed25519 AAAA...`),
		Args:    noOperand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var stray error
			cmd.InheritedFlags().VisitAll(func(f *pflag.Flag) {
				if f.Changed {
					stray = errors.New("a gate takes its settings from its policy, not from --" + f.Name)
				}
			})
			if caller == "" {
				return errors.New("a gate needs --caller NAME, for its records")
			} else if stray != nil {
				return stray
			}
			return failed(a.serveGate(cmd, caller, policyFile))
		},
	}
	cmd.Flags().StringVar(&caller, "caller", "", "The `NAME` under which this key's calls are recorded.")
	cmd.Flags().StringVar(&policyFile, "policy", config.GatePolicy, "The policy `FILE`, which must belong to root.")
	return cmd
}

func (a *app) serveGate(cmd *cobra.Command, caller, policyFile string) error {
	os.Clearenv() // sshd may have accepted variables from the client
	hello := wire.Hello{Version: a.Version, Caller: caller}
	if u, err := user.Current(); err == nil {
		hello.Account = u.Username
	}
	watcher := config.Watch(policyFile, gate.LoadPolicy)
	c, err := gate.LoadPolicy(policyFile)
	if err != nil {
		return gate.Refuse(a.Stdout, hello, err)
	}
	e, err := engine.New(engine.Options{
		Version: a.Version, Tools: a.Tools, Config: c, Recorder: &audit.Syslog{},
		Reload: watcher.Changed,
	})
	if err != nil {
		return gate.Refuse(a.Stdout, hello, err)
	}
	if _, err := os.Lstat(config.HostApprovers); err == nil && os.Geteuid() == 0 {
		reserve.Keep(config.GateState)
	}
	return errors.Join(gate.Serve(cmd.Context(), e, hello, a.Stdin, a.Stdout), e.Close())
}
