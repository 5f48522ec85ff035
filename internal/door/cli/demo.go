package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/demo"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/render"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo", GroupID: otherGroup, Short: "Diagnose a recording of a faulty host. Needs no host, no root and no Linux.",
		Example: examples("demo", []string{"", "--json"}), Args: noOperand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(a.flags.Hosts) > 0 {
				return errors.New("demo has only its recording; for a real host, use auscult diagnose --host NAME")
			}
			// A recording's clock is behind by its age, which is no fault of the host.
			o, err := a.optionsFrom(func(string) (*config.Config, error) { return &config.Config{Silence: []string{"clock.skew"}}, nil })
			if err != nil {
				return err
			}
			o.Flags, o.StateDir, o.Recorder = policy.Flags{Hosts: []string{demo.Name}}, "", unrecorded{}
			o.Connect = func(*policy.Target) (host.System, error) { return demo.Host() }
			return withEngine(o, func(e *engine.Engine) error {
				reply := e.Call(cmd.Context(), engine.Request{
					Caller: engine.Caller{Door: "cli"}, Tool: "diagnose", Style: render.Style{Person: true, Colour: wantsColour(a.Stdout)},
				})
				const notice = "This is a recording of a test host with a staged fault, not this machine. The engine and its rules are the real ones."
				reply.Results[0].Notes = append(reply.Results[0].Notes, notice)
				if !a.flags.json {
					_, _ = fmt.Fprint(a.Stdout, notice, "\n\n")
					defer fmt.Fprintln(a.Stdout, "\nFor a host of your own: auscult diagnose --host NAME. For your assistant: auscult install CLIENT.")
				}
				if err := a.print(reply); err != nil {
					return err
				}
				return verdict(reply, "")
			})
		},
	}
}

// unrecorded is the recorder of an engine that reaches no host.
type unrecorded struct{}

func (unrecorded) Configure(audit.Settings) {}
func (unrecorded) Warm()                    {}
func (unrecorded) Close() error             { return nil }

func (unrecorded) Append(context.Context, ...audit.Record) (audit.Receipt, error) {
	return audit.Receipt{}, nil
}

func (unrecorded) NoteConfig(context.Context, string, string, audit.Record) error { return nil }
