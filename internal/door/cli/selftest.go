package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/selftest"
)

func (a *app) selftestCommand() *cobra.Command {
	return &cobra.Command{
		Use: "selftest", GroupID: otherGroup, Short: "Prove your own policy with harmless canaries.",
		Long: "Prove the policy that auscult mcp would have with the same flags: traversal, symbolic links, denied files, unknown hosts,\n" +
			"shell syntax, secrets, oversized output and the audit log. It makes its canaries itself, removes them, and contacts no\n" +
			"other machine. The exit status is 1 if a check fails.",
		Example: examples("selftest", []string{"", "--host web1 --profile restricted --json"}), Args: noOperand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := a.options()
			if err != nil {
				return err
			}
			checks, err := selftest.Run(cmd.Context(), o)
			if errors.As(err, new(policy.FlagError)) {
				return err
			} else if err != nil {
				return failed(err)
			}
			return a.printChecks(checks)
		},
	}
}
