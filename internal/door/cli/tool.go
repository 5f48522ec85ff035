package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/tool"
)

// argFlag passes a flag's text to the engine, which judges and records it as it would from any door.
type argFlag struct {
	arg    tool.Arg
	fields *[]tool.Field
}

func (f argFlag) String() string { return "" }

func (f argFlag) Set(text string) error {
	*f.fields = append(*f.fields, tool.Field{Name: f.arg.Name, Value: text})
	return nil
}

// Type is the placeholder in help.
func (f argFlag) Type() string {
	switch f.arg.Type {
	case tool.Boolean:
		return "bool"
	case tool.Integer:
		return "N"
	}
	return strings.ToUpper(f.arg.Name)
}

func (a *app) toolCommand(t *tool.Tool) *cobra.Command {
	var fields []tool.Field
	var failOn string
	name := render.Dashed(t.Name)
	cmd := &cobra.Command{
		Use: name, Aliases: slices.DeleteFunc([]string{t.Name}, func(s string) bool { return s == name }), GroupID: toolGroup,
		Short: t.Summary, Long: strings.TrimSpace(t.Summary + "\n" + t.Details), Example: examples(name, t.Examples), Args: noOperand,
	}
	cmd.Flags().SortFlags = false
	operand := ""
	for _, arg := range t.Args {
		help := arg.Within(config.Limits{}.WithDefaults(config.Standard).Rows).Description()
		if arg.Enum != nil {
			help += " One of: " + strings.Join(arg.Enum, ", ") + "."
		}
		if flag := cmd.Flags().VarPF(argFlag{arg, &fields}, render.Dashed(arg.Name), "", help); arg.Type == tool.Boolean {
			flag.NoOptDefVal = "true"
		}
		if arg.Enum != nil {
			_ = cmd.RegisterFlagCompletionFunc(render.Dashed(arg.Name), cobra.FixedCompletions(arg.Enum, cobra.ShellCompDirectiveNoFileComp))
		}
		if arg.Required && operand == "" {
			operand, cmd.Use, cmd.Args = arg.Name, fmt.Sprintf("%s [--%s] %s", name, render.Dashed(arg.Name), strings.ToUpper(arg.Name)), nil
		}
	}
	if reflect.PointerTo(t.Result).Implements(reflect.TypeFor[tool.Graded]()) {
		cmd.Flags().StringVar(&failOn, "fail-on", "", "Exit 3 on a finding of this `SEVERITY` or worse: warning or critical.")
	}
	cmd.RunE = func(cmd *cobra.Command, operands []string) error {
		if failOn != "" && failOn != "warning" && failOn != "critical" {
			return errors.New("--fail-on takes warning or critical")
		}
		for _, value := range operands {
			fields = append(fields, tool.Field{Name: operand, Value: value})
		}
		return a.call(cmd.Context(), t, fields, failOn)
	}
	return cmd
}

func noOperand(cmd *cobra.Command, operands []string) error {
	if len(operands) > 0 {
		return fmt.Errorf("%s takes only flags, such as --host NAME", cmd.Name())
	}
	return nil
}

func examples(name string, flags []string) string {
	var commands, comments []string
	widest := 0
	for _, example := range flags {
		args, comment, _ := strings.Cut(example, "# ")
		command := strings.TrimSpace("auscult " + name + " " + strings.TrimSpace(args))
		commands, comments, widest = append(commands, command), append(comments, comment), max(widest, len(command))
	}
	for i, comment := range comments {
		if comment != "" {
			commands[i] = fmt.Sprintf("%-*s   # %s", widest, commands[i], comment)
		}
	}
	return cmp.Or(strings.TrimRight(indented(commands...), " "), indented("auscult "+name))
}

func (a *app) call(ctx context.Context, t *tool.Tool, fields []tool.Field, failOn string) error {
	o, err := a.options()
	if err != nil {
		return err
	}
	var restore func()
	o.Terminal, restore = a.person()
	defer restore()
	o.Flags.Person = true
	if t.OnHost && len(o.Flags.Hosts) > 0 {
		// The comma keeps an empty --host, as from an unset variable, from meaning this machine.
		fields = append(fields, tool.Field{Name: tool.HostArg, Value: cmp.Or(strings.Join(o.Flags.Hosts, ","), ",")})
		o.Flags.Hosts = nil
	}
	return withEngine(o, func(e *engine.Engine) error {
		reply := e.Call(ctx, engine.Request{
			Caller: engine.Caller{Door: "cli"}, Tool: t.Name, Args: fields, Progress: a.progress(),
			Style: render.Style{Person: true, Colour: !a.flags.json && wantsColour(a.Stdout)},
		})
		if err := a.print(reply); err != nil {
			return err
		}
		return verdict(reply, failOn)
	})
}

func (a *app) jsonEncoder() *json.Encoder {
	encoder := json.NewEncoder(a.Stdout)
	if encoder.SetEscapeHTML(false); isTerminal(a.Stdout) {
		encoder.SetIndent("", "  ")
	}
	return encoder
}

func (a *app) print(reply engine.Reply) error {
	if a.flags.json {
		return a.jsonEncoder().Encode(reply.Answer)
	}
	out := a.Stderr
	if slices.ContainsFunc(reply.Results, func(r tool.Result) bool { return r.Status.Answered() }) {
		out = a.Stdout
	}
	_, err := io.WriteString(out, reply.Text())
	return err
}

// progress counts a fan-out's hosts on one line of a terminal, which is gone before the answer is printed.
func (a *app) progress() func(engine.Progress) {
	if !isTerminal(a.Stderr) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return func(p engine.Progress) {
		const erase = "\r\x1b[K"
		if p.Done < p.Total {
			_, _ = io.WriteString(a.Stderr, erase+p.Message)
		} else if p.Total > 0 {
			_, _ = io.WriteString(a.Stderr, erase)
		}
	}
}

func verdict(reply engine.Reply, failOn string) error {
	switch {
	case reply.Invalid:
		return exit{status: exitUsage}
	case failOn != "" && slices.ContainsFunc(reply.Results, func(r tool.Result) bool {
		graded, ok := r.Data.(tool.Graded)
		return ok && graded.Reaches(failOn)
	}):
		return exit{status: exitFindings}
	case !reply.Answered():
		return exit{status: exitFailed}
	}
	return nil
}
