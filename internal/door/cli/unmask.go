package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/render"
)

func (a *app) unmaskCommand() *cobra.Command {
	return &cobra.Command{
		Use: "unmask TEXT", GroupID: otherGroup, Short: "Show the IP addresses and home directories behind stand-ins.",
		Example: examples("unmask", []string{"'refused ip-5c1e0b7a93d2f648 port 22'"}), Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, operands []string) error {
			o, err := a.options()
			if err != nil {
				return failed(err)
			}
			m, err := o.Config.Masker(o.StateDir)
			if err != nil {
				return failed(err)
			} else if m == nil {
				return failed(errors.New("this configuration masks nothing; name the one that does with --config"))
			}
			plain := m.Reveal(operands[0])
			if plain == operands[0] {
				return failed(errors.New("no stand-in of an IP address or a home directory in it was made with this key; those of users and e-mail addresses cannot be undone"))
			}
			_, err = fmt.Fprintln(a.Stdout, render.Escape(plain))
			return failed(err)
		},
	}
}
