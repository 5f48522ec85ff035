package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// manPage lays a command's help out in roff. Cobra's own generator reads help as Markdown, and drops the names of flags' values.
func manPage(cmd *cobra.Command, date time.Time) string {
	var b strings.Builder
	fmt.Fprintf(&b, ".TH %s 1 %s Auscult\n.nh\n.ad l\n", strings.ToUpper(pageName(cmd)), date.UTC().Format(time.DateOnly))
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&b, ".SH %s\n%s", title, body)
		}
	}
	section("NAME", roff(pageName(cmd)+" - "+cmd.Short))
	usage := cmd.UseLine()
	if cmd.HasAvailableSubCommands() {
		usage = cmd.CommandPath() + " [command] [flags]"
	}
	section("SYNOPSIS", roff(usage))
	section("DESCRIPTION", roff(cmp.Or(cmd.Long, cmd.Short)))
	var commands strings.Builder
	for _, sub := range subcommands(cmd) {
		fmt.Fprintf(&commands, ".TP\n.BR %s (1)\n%s", escape(pageName(sub)), roff(sub.Short))
	}
	section("COMMANDS", commands.String())
	section("OPTIONS", options(cmd.LocalFlags()))
	section("INHERITED OPTIONS", options(cmd.InheritedFlags()))
	if cmd.Example != "" {
		section("EXAMPLES", ".nf\n"+roff(cmd.Example)+".fi\n")
	}
	if cmd.HasParent() {
		section("SEE ALSO", ".BR "+escape(pageName(cmd.Parent()))+" (1)\n")
	} else {
		section("SEE ALSO", roff("The manual starts at /usr/share/doc/auscult/README.md, or at README.md in the archive of auscult."))
	}
	return b.String()
}

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

func subcommands(cmd *cobra.Command) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(cmd.Commands()), func(sub *cobra.Command) bool { return !sub.IsAvailableCommand() })
}

func options(flags *pflag.FlagSet) string {
	var b strings.Builder
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, help := pflag.UnquoteUsage(f)
		if value != "" {
			value = ` \fI` + escape(value) + `\fR`
		}
		if !slices.Contains([]string{"", "false", "[]", "0", "0s"}, f.DefValue) {
			help += " Default " + f.DefValue + "."
		}
		fmt.Fprintf(&b, ".TP\n\\fB%s\\fR%s\n%s", escape("--"+f.Name), value, roff(help))
	})
	return b.String()
}

// escape keeps characters as they are typed, so that an example can be pasted into a shell.
func escape(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`).Replace(text)
}

// roff turns text into lines of which none reads as a request.
func roff(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		switch line = escape(strings.TrimRight(line, " \n")); {
		case line == "":
			line = ".sp"
		case line[0] == '.':
			line = `\&` + line
		}
		b.WriteString(line + "\n")
	}
	return b.String()
}
