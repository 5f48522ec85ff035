package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/checkup"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", GroupID: otherGroup, Short: "Check the set-up, and give the fix for each problem.",
		Long: "Check the configuration, the state directory, the audit chain, ssh, each host's reach and privileges, and the sandbox.\n" +
			"It changes nothing, but its calls are recorded like any others.\n" +
			"It sees the hosts that auscult mcp would with the same flags, and asks for no password. The exit status is 1 if a check fails.",
		Example: examples("doctor", []string{"# every host in the inventory", "--host web1 --json"}), Args: noOperand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			checks, err := a.doctor(cmd.Context())
			if err != nil {
				return err
			}
			return a.printChecks(checks)
		},
	}
}

func (a *app) printChecks(checks []checkup.Check) (err error) {
	report := checkup.NewReport(checks)
	if a.flags.json {
		err = a.jsonEncoder().Encode(report)
	} else {
		_, err = io.WriteString(a.Stdout, render.Result(tool.Result{Status: status.OK, Data: report}, render.Style{Colour: wantsColour(a.Stdout)}))
	}
	if err == nil && !report.OK {
		return exit{status: exitFailed}
	}
	return failed(err)
}

func (a *app) doctor(ctx context.Context) ([]checkup.Check, error) {
	dir, err := config.StateDir()
	if err != nil {
		return nil, failed(err)
	}
	o, err := a.options()
	if err != nil && !errors.As(err, new(exit)) {
		return nil, err
	}
	var p *policy.Policy
	if err == nil {
		p, err = policy.New(o.Config, o.Flags, o.Tools, nil)
	}
	if errors.As(err, new(policy.FlagError)) {
		return nil, err
	} else if e, ok := errors.AsType[exit](err); ok {
		err = e.err
	}
	if err == nil && o.Config.Mask.Any() && o.Config.Mask.Key != "" {
		_, err = o.Config.Masker("")
	}
	own := []checkup.Check{checkup.State(dir), checkup.Chain(ctx, dir)}
	if err != nil {
		fix := "correct that line"
		if errors.As(err, new(*fs.PathError)) {
			fix = "make that file readable, or name another"
		}
		return slices.Concat([]checkup.Check{checkup.Problem("configuration", checkup.Failed, err.Error(), fix)}, own, []checkup.Check{
			checkup.SSH(ctx, false), {Name: "hosts and sandbox", Status: checkup.Skipped, Detail: "they depend on the configuration"},
		}), nil
	}
	hosts := p.Inventory()
	checks := slices.Concat([]checkup.Check{{Name: "configuration", Status: checkup.OK, Detail: fmt.Sprintf("%s; profile %s, %s",
		cmp.Or(o.Config.File, "no file"), p.Profile, measure.Count(len(hosts), "host", "hosts"))}}, own)
	checks = append(checks, checkup.SSH(ctx, slices.ContainsFunc(hosts, func(t *policy.Target) bool { return t.Mode != config.ModeLocal })))

	// No host is reached off the record, and a log that failed is left as evidence.
	if slices.ContainsFunc(own, func(c checkup.Check) bool { return c.Status == checkup.Failed }) {
		return append(checks, checkup.Check{Name: "hosts and sandbox", Status: checkup.Skipped, Detail: "their calls must be recorded, so they wait for the state and the audit log"}), nil
	}
	// The checks need their tools whatever a model may call, and must not create the key for masking.
	o.Config = new(*o.Config)
	o.Config.Tools, o.Config.Mask, o.Flags.Tools, o.Flags.Toolsets = config.Tools{}, config.Mask{}, nil, []string{"script"}
	o.Config.Limits.Burst, o.Config.Limits.CallsPerMinute = 0, 0
	err = withEngine(o, func(e *engine.Engine) error {
		more, err := (&desk{app: a, engine: e, options: o}).examineHosts(ctx, p.Enables("script"))
		checks = append(checks, more...)
		return err
	})
	return checks, err
}

func (s *desk) examineHosts(ctx context.Context, scripts bool) (checks []checkup.Check, err error) {
	rows, err := s.checkHosts(ctx, nil)
	if err != nil {
		return nil, err
	}
	var reached, sandboxed []string
	for _, row := range rows {
		if row.Status != status.OK {
			checks = append(checks, checkup.Problem("reach", checkup.Failed, row.Problem, "see that ssh logs in to it without asking anything").On(row.Name))
			continue
		}
		detail := "answers, in mode " + string(row.Mode)
		if len(row.Refused) > 0 {
			detail += "; its key is refused " + strings.Join(row.Refused, ", ")
		}
		checks, reached = append(checks, checkup.Check{Name: "reach", Host: row.Name, Status: checkup.OK, Detail: detail}), append(reached, row.Name)
		if row.Mode == config.ModeLocal || row.Mode == config.ModeGate && scripts {
			sandboxed = append(sandboxed, row.Name)
		}
	}
	for _, r := range s.callOn(ctx, reached, "diagnose") {
		checks = append(checks, privileges(r)...)
	}
	for _, r := range s.callOn(ctx, sandboxed, "run_script", tool.Field{Name: "script", Value: "true"}) {
		checks = append(checks, sandboxCheck(r, scripts).On(r.Host))
	}
	if len(sandboxed) == 0 {
		checks = append(checks, checkup.Check{Name: "sandbox", Status: checkup.Skipped, Detail: "scripts run only on this machine or behind a gate, and no such host is in use"})
	}
	return checks, nil
}

func (s *desk) callOn(ctx context.Context, hosts []string, name string, args ...tool.Field) []tool.Result {
	if len(hosts) == 0 {
		return nil
	}
	args = append(args, tool.Field{Name: tool.HostArg, Value: strings.Join(hosts, ",")})
	return s.engine.Call(ctx, engine.Request{Caller: engine.Caller{Door: "cli"}, Tool: name, Args: args, Style: render.Style{Person: true}}).Results
}

// privileges lists what a diagnosis could not see. Each gap already names what would close it.
func privileges(r tool.Result) (checks []checkup.Check) {
	c := checkup.Check{Name: "privileges", Host: r.Host, Status: checkup.OK, Detail: "a diagnosis sees all that it looks for"}
	if !r.Status.Answered() {
		c = checkup.Problem(c.Name, checkup.Failed, r.Error, "auscult diagnose --host "+r.Host+" --log-level debug says more").On(r.Host)
	}
	for _, gap := range r.Gaps {
		checks = append(checks, checkup.Check{Name: c.Name, Host: r.Host, Status: checkup.Warning, Detail: "not seen: " + gap.What, Fix: gap.Why})
	}
	if len(checks) == 0 || c.Status == checkup.Failed {
		checks = append(checks, c)
	}
	return checks
}

func sandboxCheck(r tool.Result, needed bool) checkup.Check {
	switch {
	case r.Status.Answered():
		return checkup.Check{Name: "sandbox", Status: checkup.OK, Detail: "it was built, and started a script"}
	case needed:
		return checkup.Problem("sandbox", checkup.Failed, r.Error, "provide that, or turn the script toolset off")
	}
	return checkup.Problem("sandbox", checkup.Warning, r.Error, "provide that before you turn the script toolset on; nothing else needs it")
}
