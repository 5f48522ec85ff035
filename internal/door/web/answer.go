package web

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/chart"
	"github.com/auscult/auscult/internal/diagnose"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/render"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// answer is a call and its reply, as the template "answer" shows them. It survives JSON.
type answer struct {
	Tool string       `json:"tool"`
	Args []tool.Field `json:"args,omitempty"`
	// Summary and State are made from counts and states, never from a host's text.
	Summary string `json:"summary"`
	State   state  `json:"state"`
	// Merged is the comparison of several hosts.
	Merged  string   `json:"merged,omitempty"`
	Results []result `json:"results"`
}

// result is one host's part, as the template "result" shows it.
type result struct {
	render.Outline
	Parts      []part         `json:"parts,omitempty"`
	Charts     []chart.Series `json:"charts,omitempty"`
	Rate       *chart.Rate    `json:"rate,omitempty"`
	More       *offer         `json:"more,omitempty"`
	Proposal   string         `json:"proposal,omitempty"`
	Redactions int            `json:"redactions,omitempty"`
}

// part is a block, with the calls that it suggests and, for a log pattern, the one that finds its lines.
type part struct {
	render.Block
	Offers []offer `json:"offers,omitempty"`
	Opens  *offer  `json:"opens,omitempty"`
}

// Class is the part's colour.
func (p part) Class() state {
	return map[tool.Tone]state{tool.Alarm: critical, tool.Caution: warning}[p.Tone]
}

// offer is a call that one click makes.
type offer tool.Next

// Body is its form, for POST /call.
func (o offer) Body() string {
	form := url.Values{"tool": {o.Tool}}
	for name, value := range o.Args {
		form.Set(argPrefix+name, value)
	}
	return form.Encode()
}

// Words are its arguments. The host is that of the result.
func (o offer) Words() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(o.Args)) {
		if name != tool.HostArg {
			words = append(words, name+"="+o.Args[name])
		}
	}
	return strings.Join(words, " ")
}

// state is how well a host or a call did. It is also a class in the stylesheet.
type state string

const (
	critical state = "critical"
	unseen   state = "unseen"
	warning  state = "warning"
	waiting  state = "waiting"
	partial  state = "partial"
	healthy  state = "healthy"
)

// states are in the order in which they need attention.
func states() []state { return []state{critical, unseen, warning, waiting, partial, healthy} }

func (s state) rank() int { return slices.Index(states(), s) }

// diagnosis is the part of diagnose's data that decides a state.
type diagnosis struct {
	Findings []struct{ Title string }
	Counts   map[diagnose.Severity]int
	Blind    bool
}

func stateOf(r tool.Result, d diagnosis) state {
	switch {
	case !r.Status.Answered():
		return unseen
	case d.Counts[diagnose.Critical] > 0:
		return critical
	case d.Counts[diagnose.Warning] > 0:
		return warning
	case r.Status == status.Partial || d.Blind:
		return partial
	}
	return healthy
}

// tally words the counts of findings.
func (d diagnosis) tally() (words []string) {
	for _, severity := range []diagnose.Severity{diagnose.Critical, diagnose.Warning, diagnose.Info} {
		if n := d.Counts[severity]; severity == diagnose.Warning && n > 0 {
			words = append(words, measure.Count(n, "warning", "warnings"))
		} else if n > 0 {
			words = append(words, fmt.Sprintf("%d %s", n, severity))
		}
	}
	return words
}

func diagnosisIn(name string, r tool.Result) diagnosis {
	if name != "diagnose" {
		return diagnosis{}
	}
	return tool.View[diagnosis](r)
}

// answerOf prepares a reply for showing.
func (c *Console) answerOf(args []tool.Field, reply engine.Reply) answer {
	a := answer{Tool: reply.Tool, State: healthy}
	for _, f := range args {
		if f.Value != "" {
			a.Args = append(a.Args, tool.Field{Name: engine.Clean(f.Name), Value: render.Clip(engine.Clean(f.Value), 200)})
		}
	}
	all, ended := diagnosis{Counts: map[diagnose.Severity]int{}}, map[status.Code]int{}
	rows, gaps := 0, 0
	for _, r := range reply.Results {
		d := diagnosisIn(reply.Tool, r)
		if s := stateOf(r, d); s.rank() < a.State.rank() {
			a.State = s
		}
		for severity, n := range d.Counts {
			all.Counts[severity] += n
		}
		if ended[r.Status]++; r.Page != nil {
			rows += r.Page.Shown
		}
		gaps += len(r.Gaps)
		a.Results = append(a.Results, c.resultOf(reply.Tool, args, r))
	}
	var words []string
	for _, code := range slices.Sorted(maps.Keys(ended)) {
		word := strings.ReplaceAll(string(code), "_", " ")
		if len(reply.Results) > 1 {
			word, a.Merged = measure.Count(ended[code], "host", "hosts")+" "+word, reply.Text()
		}
		words = append(words, word)
	}
	if words = append(words, all.tally()...); rows > 0 {
		words = append(words, measure.Count(rows, "row", "rows"))
	}
	if gaps > 0 {
		words = append(words, measure.Count(gaps, "gap", "gaps"))
	}
	a.Summary = strings.Join(words, " · ")
	return a
}

func (c *Console) resultOf(name string, args []tool.Field, r tool.Result) result {
	out := result{Outline: render.OutlineOf(r), Redactions: r.Redactions}
	again := offer{Tool: name, Args: map[string]string{}}
	for _, f := range args {
		if f.Value != "" && f.Name != "cursor" && f.Name != "from_line" {
			again.Args[f.Name] = f.Value
		}
	}
	if r.Host != "" {
		again.Args[tool.HostArg] = r.Host
	}
	for _, block := range out.Blocks {
		p := part{Block: block}
		for _, next := range block.Next {
			// Behind a gate the host chose the call, so one click must only look, and only at that host.
			if t := c.tool(next.Tool); t != nil && t.Toolset == "" && t.OnHost {
				p.Offers = append(p.Offers, offer(next).with(tool.HostArg, r.Host))
			}
		}
		p.Next, out.Parts = nil, append(out.Parts, p)
	}
	switch out.Blocks = nil; name {
	case "metric_history":
		out.Charts = chart.History(r)
	case "log_summary":
		for i, row := range tool.View[tool.Table[logPattern]](r).Rows {
			out.Parts[i].Opens = row.lines(again) // each row is one block, and they come first
		}
		if out.Rate = chart.LogRate(r); out.Rate != nil {
			out.Parts = slices.DeleteFunc(out.Parts, func(p part) bool { return p.Label == "rate" })
		}
	}
	if proposal, ok := r.Data.(*tool.Proposal); ok {
		out.Proposal = string(proposal.ID)
	}
	if page := r.Page; page != nil && page.Cursor != "" {
		out.More = new(again.with("cursor", string(page.Cursor)))
	} else if page != nil && page.FromLine != 0 {
		out.More = new(again.with("from_line", strconv.Itoa(page.FromLine)))
	}
	return out
}

func (o offer) with(name, value string) offer {
	args := map[string]string{}
	maps.Copy(args, o.Args)
	args[name] = value
	return offer{o.Tool, args}
}

// tool is nil for an unknown name.
func (c *Console) tool(name string) *tool.Tool {
	for _, t := range c.server.Options().Tools {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// Cut reports whether the list has more rows than it shows.
func (r result) Cut() bool {
	return r.Page != nil && r.Page.Total != nil && r.Page.Shown < *r.Page.Total
}
