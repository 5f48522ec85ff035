package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
)

// question is a call that nobody makes, and who would make it.
type question struct {
	identity policy.Identity
	claims   []string
	path     string
}

func (a *app) policyCommand() *cobra.Command {
	var q question
	explain := &cobra.Command{
		Use:   "explain TOOL [ARGUMENT=VALUE...]",
		Short: "Say which rule decides a call. Nothing is run or recorded.",
		Long: "Say which rule decides a call. Nothing is run or recorded; the exit status is 1 if any host denies it.\n" +
			"With --user, --group, --claim or --role, the call is that caller's, on auscult-server. Without, it is a client's of auscult mcp.\n" +
			"A path is judged by its name. A real call also judges the file that it leads to.",
		Example: examples("policy explain", []string{
			"file_read --host web1 --path /var/log/syslog --user alice@example.com --group oncall",
			"service_status unit=nginx --host @web --role viewer",
		}),
		RunE: func(_ *cobra.Command, operands []string) error { return a.explain(q, operands) },
	}
	f := explain.Flags()
	f.StringVar(&q.identity.User, "user", "", "The caller's `NAME`.")
	f.StringArrayVar(&q.identity.Groups, "group", nil, "The caller is in the group `NAME`. Repeats.")
	f.StringArrayVar(&q.claims, "claim", nil, "The caller has the claim `NAME=VALUE`. Repeats.")
	f.StringSliceVar(&q.identity.Roles, "role", nil, "The caller's token has the role `NAME`. Repeats.")
	f.StringVar(&q.path, "path", "", "The call's `PATH`.")
	cmd := Group("policy", "Ask what the configuration allows.")
	cmd.GroupID = otherGroup
	cmd.AddCommand(explain)
	return cmd
}

// caller is nil if the question names none.
func (q question) caller() (*policy.Identity, error) {
	id := q.identity
	id.Claims = map[string][]string{}
	for _, claim := range q.claims {
		name, value, ok := strings.Cut(claim, "=")
		if !ok {
			return nil, errors.New("--claim takes NAME=VALUE")
		}
		id.Claims[name] = append(id.Claims[name], value)
	}
	if id.User == "" && len(id.Groups)+len(id.Roles)+len(id.Claims) == 0 {
		return nil, nil //nolint:nilnil // that is how Flags says it
	}
	return &id, nil
}

func (q question) request(operands, hosts []string) (req engine.Request, err error) {
	if len(operands) == 0 || strings.Contains(operands[0], "=") {
		return req, errors.New("name the tool, as in: auscult policy explain file_read --path /etc/hosts")
	}
	req.Tool = strings.ReplaceAll(operands[0], "-", "_")
	for _, operand := range operands[1:] {
		name, value, ok := strings.Cut(operand, "=")
		if !ok {
			return req, errors.New("a tool's arguments are written NAME=VALUE")
		}
		req.Args = append(req.Args, tool.Field{Name: name, Value: value})
	}
	for _, f := range []tool.Field{{Name: tool.HostArg, Value: strings.Join(hosts, ",")}, {Name: "path", Value: q.path}} {
		if f.Value != "" {
			req.Args = append(req.Args, f)
		}
	}
	return req, nil
}

func (a *app) explain(q question, operands []string) error {
	o, err := a.options()
	if err != nil {
		return err
	}
	if len(o.Flags.Tools) == 1 && (len(operands) == 0 || strings.Contains(operands[0], "=")) {
		operands = slices.Concat(o.Flags.Tools, operands)
	}
	req, err := q.request(operands, o.Flags.Hosts)
	if err != nil {
		return err
	}
	if o.Flags.Identity, err = q.caller(); err != nil {
		return err
	}
	var roles []string
	if id := o.Flags.Identity; id != nil {
		for _, role := range id.Roles {
			if err := o.Config.CheckRole(role); err != nil {
				return err
			}
		}
		// The server has none of these flags.
		o.Flags, roles = policy.Flags{Identity: id, NoLocal: true}, policy.RolesOf(o.Config, *id).Names()
	}
	o.Flags.Hosts = nil
	return withEngine(o, func(e *engine.Engine) error {
		verdicts, err := e.Explain(req)
		if err != nil {
			return exit{exitUsage, err}
		}
		if err := a.printVerdicts(o.Flags.Identity != nil, roles, verdicts); err != nil {
			return err
		}
		if slices.ContainsFunc(verdicts, func(v engine.Verdict) bool { return v.Why != "" }) {
			return exit{status: exitFailed}
		}
		return nil
	})
}

func (a *app) printVerdicts(onServer bool, roles []string, verdicts []engine.Verdict) error {
	if a.flags.json {
		return json.NewEncoder(a.Stdout).Encode(struct {
			Roles    []string         `json:"roles,omitempty"`
			Verdicts []engine.Verdict `json:"verdicts"`
		}{roles, verdicts})
	}
	var b strings.Builder
	if onServer {
		fmt.Fprintln(&b, "roles:", cmp.Or(strings.Join(roles, ", "), "none"))
	}
	for _, v := range verdicts {
		fmt.Fprintln(&b, strings.TrimPrefix(fmt.Sprintf("%s: %s, by %s", v.Host, v.Decision, v.Rule), ": "))
		switch {
		case v.Why != "":
			fmt.Fprintln(&b, indented(v.Why))
		case v.Login != "" && v.Sudo:
			fmt.Fprintln(&b, indented("as "+v.Login+", with sudo"))
		case v.Login != "":
			fmt.Fprintln(&b, indented("as "+v.Login))
		}
	}
	_, err := fmt.Fprint(a.Stdout, b.String())
	return err
}
