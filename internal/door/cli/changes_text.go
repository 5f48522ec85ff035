package cli

import (
	"fmt"
	"strings"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/docket"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/proposal"
)

// printShowing puts the request's own texts last, nearest the question, and behind a margin that they cannot
// forge. Only for an approver are they exact; otherwise they are left to the redacted preview.
func (s *desk) printShowing(shown docket.Showing, exact bool) {
	p, title := shown.Proposal, shown.Request.Title()
	if shown.Undo {
		title = "undo: " + title
	}
	s.printBehind(engine.Clean(string(p.ID))+"  ", continued, change.Visible(title))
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
			_, _ = fmt.Fprintln(s.Stdout, s.paintDiff(line, fold(s.columns(), "  | ", "  : ", engine.Clean(line))))
		}
	}
	if !exact || shown.Undo {
		return
	}
	for _, block := range shown.Request.Blocks() {
		_, _ = fmt.Fprintf(s.Stdout, "\n%s, exactly\n", block.Label)
		for i, line := range block.Lines {
			s.printBehind(fmt.Sprintf("%5d | ", i+1), continued, line)
		}
		_, _ = fmt.Fprintf(s.Stdout, "(%s)\n", block.Note)
	}
}

func (s *desk) paintDiff(line, rows string) string {
	if line == "" || !wantsColour(s.Stdout) {
		return rows
	}
	if code := map[byte]string{'+': "32", '-': "31"}[line[0]]; code != "" {
		return "\x1b[" + code + "m" + rows + "\x1b[0m"
	}
	return rows
}

func (s *desk) printFacts(facts []change.Fact) {
	for _, f := range facts {
		s.printBehind(fmt.Sprintf("  %-9s  ", engine.Clean(f.Label)), continued, engine.Clean(f.Text))
	}
}

func (s *desk) printOutcome(p proposal.Proposal) error {
	if s.flags.json {
		p.Args = nil // they are not redacted, and the preview has their sense
		return s.jsonEncoder().Encode(p)
	}
	s.say(fmt.Sprintf("\n%s: %s on %s", p.State, change.Visible(p.Title), change.Visible(p.Host)))
	about := change.Preview{Facts: p.Facts(p.Recheck)}
	if p.Unsettled() {
		about.Add("next", "auscult changes "+string(p.ID))
	}
	s.printFacts(about.Facts)
	return nil
}
