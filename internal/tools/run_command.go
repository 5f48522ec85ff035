package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/command"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/tool"
)

var runCommand = tool.Define(tool.Spec{
	Name:    "run_command",
	Summary: "Run one read-only command, such as ps, df, du, ls, find, ss, ip, lsof, systemctl, journalctl, tail or grep.",
	Details: "There is no shell: no pipe, redirection or substitution. Quotes work, and * in a path's last part. A refusal names the allowed form.",
	Risk:    tool.Content,
	Toolset: "command",
	Rows:    180, FleetRows: 1000,
	Examples: []string{
		"--command 'ps aux --sort=-%mem' --limit 10",
		"--command 'du -sh *' --dir /var/log",
		"--command 'journalctl -u nginx --since \"1 hour ago\" -g upstream'",
	},
}, runLine)

type commandQuery struct {
	Command tool.CommandLine `json:"command" required:"true" help:"One line, as typed at a prompt."`
	Dir     tool.Dir         `json:"dir" help:"Where relative paths start. Default /."`
	tool.Page
}

type commandOutput struct {
	// Exit is the program's status, which for some is the answer. A reader's is 1 if grep selects nothing.
	Exit int `json:"exit"`
	// FromEnd marks a log, of which an answer holds the last lines and the cursor leads to earlier ones.
	FromEnd bool `json:"from_end,omitempty"`
	tool.Table[outputLine]

	whole []outputLine `json:"-"`
}

type outputLine struct {
	Text string `json:"text" fleet:"line"`
}

// Keep implements tool.Paged.
func (o *commandOutput) Keep(n int) {
	if !o.FromEnd {
		o.Table.Keep(n)
		return
	}
	if o.whole == nil {
		o.whole = o.Rows
	}
	o.Rows = o.whole[len(o.whole)-n:]
}

// Release frees the rows that Keep left out, for good.
func (o *commandOutput) Release() {
	o.Table.Release()
	o.whole = nil
}

// transcript gathers one page of a command's output.
type transcript struct {
	host.Printed
	skip, limit int
	fromEnd     bool
}

// add takes the next line, which for a log is the one before. It is false once a line did not fit.
func (t *transcript) add(text string) bool {
	if t.Total == tool.Unknown || len(t.Lines) == t.limit {
		t.Total = tool.Unknown
		return false
	}
	if t.Total++; t.Total > t.skip {
		t.Lines = append(t.Lines, text)
	}
	return true
}

// wanted is how many more lines show whether the page is the last.
func (t *transcript) wanted() int { return t.skip + t.limit + 1 - t.Total }

func runLine(ctx context.Context, h host.Host, q commandQuery) (commandOutput, error) {
	line, err := h.ParseLine(ctx, string(q.Command), string(q.Dir))
	if err != nil {
		return commandOutput{}, err
	}
	t := transcript{limit: int(q.Limit)}
	if t.skip, err = q.Start(); err != nil {
		return commandOutput{}, err
	}
	if line.Entry.Handler.Reader() {
		err = t.read(ctx, h, line)
	} else {
		err = t.run(ctx, h, line, q)
	}
	out := commandOutput{Exit: t.Exit, FromEnd: t.fromEnd}
	for _, text := range t.Lines {
		out.Rows = append(out.Rows, outputLine{text})
	}
	out.Total = t.Total
	out.After = func(shown int) tool.Resume {
		if next := t.skip + shown; shown < len(t.Lines) || next < t.Total || t.Total == tool.Unknown && shown == t.limit {
			return tool.Resume{Cursor: tool.Cursor(strconv.Itoa(next))}
		}
		return tool.Resume{}
	}
	return out, err
}

func (t *transcript) read(ctx context.Context, h host.Host, line command.Line) (err error) {
	switch line.Entry.Handler {
	case command.Grep:
		err = t.grep(ctx, h, line)
	case command.Journal:
		err = t.journal(ctx, h, line)
	case command.Sysctl:
		err = t.sysctl(ctx, h, line)
	case command.UnitFiles:
		err = t.unitFiles(ctx, h, line)
	default:
		err = t.files(ctx, h, line)
	}
	if t.fromEnd {
		slices.Reverse(t.Lines)
	}
	return err
}

func (t *transcript) run(ctx context.Context, h host.Host, line command.Line, q commandQuery) error {
	loaded, err := collect.LoadedModules(ctx, h, slices.Collect(maps.Keys(line.Entry.Modules)))
	if err != nil {
		return err
	}
	var logged []string
	err = collect.Together(func() (err error) {
		t.Printed, err = h.RunLine(ctx, host.LineQuery{Text: string(q.Command), Dir: string(q.Dir), Skip: t.skip, Limit: t.limit, Loaded: loaded})
		return err
	}, func() error {
		if line.Entry.Handler == command.UnitStatus {
			logged = lastLogged(ctx, h, line)
		}
		return nil
	}, func() error { return missedNeeds(ctx, h, line, loaded) })
	t.fromEnd = line.Entry.Shows == command.Log
	for _, text := range logged {
		t.add(text)
	}
	return err
}

// missedNeeds reports what a program leaves out without saying so.
func missedNeeds(ctx context.Context, h host.Host, line command.Line, loaded []string) error {
	self, err := h.Self(ctx)
	for _, flags := range slices.Sorted(maps.Keys(line.Entry.Needs)) {
		switch need := line.Entry.Needs[flags]; {
		case err != nil || !line.Has(flags):
		case need == "root" && self.UID != 0:
			h.Missed("other users' processes", fs.ErrPermission)
		case need != "root" && !slices.Contains(loaded, need):
			h.Missed("what "+strings.ReplaceAll(flags, " ", " and ")+" show", errors.New(need+" is not loaded, and looking loads nothing"))
		}
	}
	return err
}

// Lay implements tool.Layout.
func (o *commandOutput) Lay(p tool.Printer) {
	var about []string
	if o.Exit != 0 {
		about = append(about, fmt.Sprintf("exit status %d", o.Exit))
	}
	if len(o.Rows) == 0 {
		about = append(about, "no output")
	} else if o.FromEnd && len(o.Rows) != o.Total {
		about = append(about, "the last lines")
	}
	p.Headline(strings.Join(about, ", "))
	for _, l := range o.Rows {
		p.Line("", l.Text)
	}
}
