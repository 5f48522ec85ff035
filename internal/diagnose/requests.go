package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/stamp"
)

// subject is what the origin of an outage puts out of order.
func (o *outage) subject() subject { return subject("requests " + o.server + " " + o.log) }

func (o *outage) suggestSummary(n *Finding) *Finding {
	if o.log == "" {
		return n.call("log_summary", "unit", o.server, "since", "1h")
	}
	return n.call("log_summary", "path", o.log, "since", "1h")
}

func serverErrors(f *Facts, o *outage) *Finding {
	if o.failures == nil {
		return limitedRequests(o)
	}
	n := &Finding{Severity: Info, Culprit: o.server, concerns: []subject{unitSubject(o.server)}}
	n.Title = fmt.Sprintf("%s answered %d of its last %d requests with %s", o.server, len(o.failures), len(o.requests),
		commonest(o.failures, func(l Line) string { return strconv.Itoa(l.Status) }))
	if f.noteRequests(n, o); o.steady() {
		n.Title += ", which is near its usual rate"
		return o.suggestSummary(n)
	}
	n.Severity, n.about, n.at = Warning, unitSubject(o.server), o.failures[0].Time
	n.symptom, n.Remedy = n.Title, "look into what serves these requests; what was logged meanwhile is the lead"
	for _, m := range f.mentions(linux.PortMention) {
		if namedAfter(m.File, o.server) {
			n.concerns = append(n.concerns, portSubject(m.Port))
		}
	}
	n.because = append([]subject{n.about}, f.suspectsOf(o.server)...)
	u := f.upstreamOf(o)
	if n.quote(u.logged...); u.port != 0 {
		n.because = append(n.because, portSubject(u.port))
	}
	for _, s := range u.listener {
		n.Title += fmt.Sprintf("; its upstream is %s%s on port %d", likely(len(u.logged) == 0), f.listenerOf(s), u.port)
		if s.PID != 0 {
			n.because = append(n.because, processSubject(s.PID), unitSubject(u.service))
		}
	}
	if n.because = append(n.because, o.subject()); o.log == "" && u.port == 0 {
		f.noteWitnesses(n, "", o.server, n.at)
	} else {
		f.noteWitnesses(n, o.server, u.service, n.at)
	}
	return o.suggestSummary(n)
}

// suspectsOf is what a running service's errors point to.
func (f *Facts) suspectsOf(service string) []subject {
	for _, t := range f.troubles() {
		if t.Name == service {
			return f.suspects(t)
		}
	}
	return nil
}

// noteRequests says which requests failed, and how many did before.
func (f *Facts) noteRequests(n *Finding, o *outage) *Finding {
	first, latest := o.failures[0], o.failures[len(o.failures)-1]
	n.Evidence = append(n.Evidence, Evidence{"requests", fmt.Sprintf("%s, from %s to %s",
		commonest(o.failures, func(l Line) string { return clip(l.Request, 80) }), f.clock(first.Time), f.clock(latest.Time)), first.Source})
	if usual, known := o.usual(); known {
		n.note("before", "%d in %d usually failed, of %d earlier requests", usual, TailLines, len(o.history)-len(o.requests))
	}
	return n
}

// limitedRequests is info, since the log cannot tell a limit that is too low from one that holds off a scraper.
func limitedRequests(o *outage) *Finding {
	refused := slices.DeleteFunc(slices.Clone(o.requests), func(l Line) bool { return l.Status != 503 })
	if 2*len(refused) < len(o.requests) {
		return nil
	}
	n := &Finding{Severity: Info, Culprit: o.server, concerns: []subject{unitSubject(o.server)}}
	n.Title = fmt.Sprintf("%s refused %d of its last %d requests with 503, by its own limit", o.server, len(refused), len(o.requests))
	n.Remedy = "if these are ordinary clients, raise the limit"
	return o.suggestSummary(n.quote(last(o.limiting, 1)...))
}

// commonest words the values that most lines have.
func commonest(lines []Line, value func(Line) string) string {
	counts := map[string]int{}
	for _, l := range lines {
		counts[value(l)]++
	}
	return some(slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }), 2)
}

// noteWitnesses quotes the other services that logged trouble while requests failed, the upstream first.
// That they did so at the same time makes them leads, and not causes.
func (f *Facts) noteWitnesses(n *Finding, server, upstream string, since time.Time) {
	const fewest, most = 3, 3
	all := slices.DeleteFunc(f.grumbles(stamp.Warning, since.Add(-time.Minute)), func(g grumble) bool { return g.unit == server || g.count < fewest })
	if i := slices.IndexFunc(all, func(g grumble) bool { return g.unit == upstream }); i > 0 {
		all[0], all[i] = all[i], all[0]
	}
	for _, g := range all[:min(len(all), most)] {
		n.note("meanwhile", "%s logged %d errors or warnings, the last:", g.unit, g.count).quoteGrumble(g)
		n.concerns = append(n.concerns, unitSubject(g.unit))
	}
}
