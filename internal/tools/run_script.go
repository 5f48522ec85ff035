package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/tool"
)

var runScript = tool.Define(tool.Spec{
	Name:    "run_script",
	Summary: "Run bash or Python in a sandbox, for analysis that no other tool covers.",
	Details: "It reads the system's programs and the paths that policy allows, and writes only its working directory, which is then discarded. " +
		"It has no network, no privileges, and no view of the host's processes, /proc or /sys.",
	Risk:    tool.Content,
	Toolset: "script",
	Rows:    180,
	Examples: []string{
		`--toolset script --script 'cut -d" " -f9 /var/log/nginx/access.log | sort | uniq -c'`,
		`--toolset script --language python --script "$(cat latency.py)"`,
	},
}, execute)

type scriptQuery struct {
	Script   scriptText    `json:"script" required:"true" help:"Its text, up to 32 KiB."`
	Language host.Language `json:"language" enum:"bash,python" default:"bash" help:"Its language."`
	tool.Top
}

type scriptText string

// UnmarshalText also undoes what a Windows editor adds, which bash would take as part of a word.
func (s *scriptText) UnmarshalText(text []byte) error {
	switch {
	case len(text) > 32<<10:
		return errors.New("is longer than 32 KiB")
	case !utf8.Valid(text) || slices.Contains(text, 0):
		return errors.New("must be UTF-8 text")
	}
	*s = scriptText(strings.ReplaceAll(strings.TrimPrefix(string(text), "\ufeff"), "\r\n", "\n"))
	return nil
}

type scriptResult struct {
	Exit int `json:"exit"`
	// The rows are its standard output.
	tool.Table[scriptLine]
	Stderr []string `json:"stderr"`
}

type scriptLine struct {
	Text string `json:"text"`
}

func execute(ctx context.Context, h host.Host, q scriptQuery) (scriptResult, error) {
	run, err := h.RunScript(ctx, host.Script{Language: q.Language, Text: string(q.Script)})
	if err != nil {
		return scriptResult{}, err
	}
	if run.Limit != "" {
		h.Missed("the rest of the script's work", fmt.Errorf("it was stopped at the limit of %s", run.Limit))
	}
	r := scriptResult{Exit: run.Exit, Stderr: printedLines(run.Stderr)}
	r.Table = tool.MapRows(tool.First(printedLines(run.Stdout), q.Top), func(line string) scriptLine { return scriptLine{line} })
	// The last lines say why it failed.
	const mostErrors = 20
	if extra := len(r.Stderr) - mostErrors; extra > 0 {
		r.Stderr = r.Stderr[extra:]
		h.Missed("the start of its error output", fmt.Errorf("only the last %d lines are kept", mostErrors))
	}
	return r, nil
}

func printedLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
}

// Lay implements tool.Layout.
func (r *scriptResult) Lay(p tool.Printer) {
	headline := "exit status " + strconv.Itoa(r.Exit)
	if r.Total == 0 && len(r.Stderr) == 0 {
		headline += ", no output"
	}
	p.Headline(headline)
	for _, line := range r.Rows {
		p.Line("", line.Text)
	}
	if len(r.Stderr) > 0 {
		p.Section(tool.Plain, "stderr", "", "")
	}
	for _, line := range r.Stderr {
		p.Line("", line)
	}
}
