package cli

import (
	"fmt"
	"strings"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/proposal"
)

// printShowing puts the request's own texts last, nearest the question, and behind a margin that they cannot
// forge. Only for an approver are they exact; otherwise they are left to the redacted preview.
func (s *desk) printShowing(shown engine.Showing, exact bool) {
	p, title := shown.Proposal, shown.Request.Title()
	if shown.Undo {
		title = "undo: " + title
	}
	_, _ = fmt.Fprintf(s.Stdout, "%s  %s\n", engine.Clean(string(p.ID)), change.Visible(title))
	var about change.Preview
	if about.Add("host", p.Host); shown.Machine != "" {
		about.Facts[0].Text += ", which calls itself " + shown.Machine
	}
	about.Add("proposed", strings.TrimSpace(measure.Clock(p.Created)+" by "+p.Owner+" "+p.Client))
	if p.Verdict != nil {
		about.Add("reviewer", p.Verdict.Text)
	}
	about.Facts = append(about.Facts, shown.Preview.Facts...)
	about.Add("undo", shown.Preview.Undo)
	for _, gap := range shown.Gaps {
		about.Add("NOT SHOWN", gap.What+" of the preview, for its size")
	}
	s.printFacts(about.Facts)
	if lines := shown.Preview.Lines; len(lines) > 0 && (!exact || shown.Request.Kind != change.Script) {
		_, _ = fmt.Fprintln(s.Stdout, "\npreview, with secrets redacted")
		for _, line := range lines {
			_, _ = fmt.Fprintf(s.Stdout, "  | %s\n", s.paintDiff(engine.Clean(line)))
		}
	}
	if !exact || shown.Undo {
		return
	}
	for _, block := range shown.Request.Blocks() {
		_, _ = fmt.Fprintf(s.Stdout, "\n%s, exactly\n", block.Label)
		for i, line := range block.Lines {
			_, _ = fmt.Fprintf(s.Stdout, "%5d | %s\n", i+1, line)
		}
		_, _ = fmt.Fprintf(s.Stdout, "(%s)\n", block.Note)
	}
}

func (s *desk) paintDiff(line string) string {
	if line == "" || !wantsColour(s.Stdout) {
		return line
	}
	if code := map[byte]string{'+': "32", '-': "31"}[line[0]]; code != "" {
		return "\x1b[" + code + "m" + line + "\x1b[0m"
	}
	return line
}

func (s *desk) printFacts(facts []change.Fact) {
	for _, f := range facts {
		_, _ = fmt.Fprintf(s.Stdout, "  %-9s  %s\n", engine.Clean(f.Label), engine.Clean(f.Text))
	}
}

func (s *desk) printOutcome(p proposal.Proposal) error {
	if s.flags.json {
		p.Args = nil // they are not redacted, and the preview has their sense
		return s.jsonEncoder().Encode(p)
	}
	s.say(fmt.Sprintf("\n%s: %s on %s", p.State, change.Visible(p.Title), change.Visible(p.Host)))
	var about change.Preview
	about.Add("approver", p.Approver)
	about.Add("detail", p.Detail)
	for _, line := range p.Output {
		about.Add("output", line)
	}
	if p.Recheck != nil {
		about.Facts = append(about.Facts, p.Recheck.Facts()...)
	}
	if p.Unsettled() {
		about.Add("next", "auscult changes "+string(p.ID))
	}
	s.printFacts(about.Facts)
	return nil
}
