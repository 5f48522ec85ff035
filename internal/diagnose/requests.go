package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/stamp"
)

// accessLogs lists those that have just been written.
func (f *Facts) accessLogs() (paths []string) {
	const most = 4
	for _, file := range f.logFiles() {
		if !f.past() && len(paths) < most && strings.Contains(file.Path, "access") && f.Now.Sub(file.Modified) < recently {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// failedRequests picks the server's own failures from the recent requests, unless they are few, have stopped or are a scanner's.
// A server that limits rates answers 503 on purpose.
func failedRequests(requests []Line, limiting bool) (failures []Line) {
	const fewest = 5
	mended, missing, failing := 0, 0, map[string]bool{}
	for _, l := range requests {
		switch {
		case l.Status == 500, l.Status == 502, l.Status == 504, l.Status == 503 && !limiting:
			failures, mended, failing[l.Request] = append(failures, l), 0, true
		case l.Status < 400 && failing[l.Request]:
			mended++
		case l.Status == 404:
			missing++
		}
	}
	// A scanner tries each path once, and most of them do not exist.
	scan := len(failing) == len(failures) && 2*missing > len(requests)
	if len(failures) < fewest || 10*len(failures) < len(requests) || mended >= 2*fewest || scan {
		return nil
	}
	return failures
}

func serverErrors(f *Facts, log string) *Finding {
	requests, _ := f.Tail(log)
	requests = slices.DeleteFunc(slices.Clone(requests), func(l Line) bool { return l.Status == 0 || f.Now.Sub(l.Time) > recently })
	if failedRequests(requests, false) == nil {
		return nil
	}
	server := cmp.Or(f.writerOf(log), log)
	own := slices.DeleteFunc(slices.Clone(f.recentLines()), func(l Line) bool { return l.Unit != server || !l.reaches(stamp.Error) })
	limiting := slices.DeleteFunc(slices.Clone(own), func(l Line) bool { return !strings.Contains(l.Text, "limiting ") })
	failures := failedRequests(requests, len(limiting) > 0)
	if failures == nil {
		return limitedRequests(server, log, requests, limiting)
	}
	first, latest := failures[0], failures[len(failures)-1]
	n := &Finding{Severity: Warning, Culprit: server, about: unitSubject(server), because: []subject{unitSubject(server)}, at: first.Time}
	n.Title = fmt.Sprintf("%s answered %d of its last %d requests with %s", server, len(failures), len(requests),
		commonest(failures, func(l Line) string { return strconv.Itoa(l.Status) }))
	n.symptom, n.Remedy = n.Title, "look into what serves these requests; what was logged meanwhile is the lead"
	n.Evidence = append(n.Evidence, Evidence{"requests", fmt.Sprintf("%s, from %s to %s",
		commonest(failures, func(l Line) string { return clip(l.Request, 80) }), f.clock(first.Time), f.clock(latest.Time)), log})
	for _, m := range f.mentions(linux.PortMention) {
		if namedAfter(m.File, server) {
			n.concerns = append(n.concerns, portSubject(m.Port))
		}
	}
	for _, t := range f.troubles() {
		if t.Name == server {
			n.because = append(n.because, f.suspects(t)...)
		}
	}
	own = slices.DeleteFunc(own, func(l Line) bool {
		return !strings.Contains(l.Text, "upstream") || l.Time.Before(first.Time.Add(-time.Minute))
	})
	upstream := f.noteUpstream(n.quote(last(own, 1)...), server, last(own, 1))
	f.noteWitnesses(n, server, upstream, first.Time)
	return n.call("log_summary", "path", log, "since", "1h")
}

// limitedRequests is info, since the log cannot tell a limit that is too low from one that holds off a scraper.
func limitedRequests(server, log string, requests, limiting []Line) *Finding {
	refused := slices.DeleteFunc(slices.Clone(requests), func(l Line) bool { return l.Status != 503 })
	if 2*len(refused) < len(requests) {
		return nil
	}
	n := &Finding{Severity: Info, Culprit: server, concerns: []subject{unitSubject(server)}}
	n.Title = fmt.Sprintf("%s refused %d of its last %d requests with 503, by its own limit", server, len(refused), len(requests))
	n.Remedy = "if these are ordinary clients, raise the limit"
	return n.quote(last(limiting, 1)...).call("log_summary", "path", log, "since", "1h")
}

// commonest words the values that most lines have.
func commonest(lines []Line, value func(Line) string) string {
	counts := map[string]int{}
	for _, l := range lines {
		counts[value(l)]++
	}
	return some(slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }), 2)
}

// noteUpstream names where the failed requests went: as the proxy logged, or else to the only upstream that it has.
func (f *Facts) noteUpstream(n *Finding, server string, logged []Line) (service string) {
	var ports []int
	for _, l := range logged {
		for _, d := range f.destinations(l.Text) {
			if f.isHere(d) && d.port != 0 {
				ports = append(ports, d.port)
			}
		}
	}
	for _, m := range f.mentions(linux.UpstreamMention) {
		if len(logged) == 0 && namedAfter(m.File, server) && !slices.Contains(ports, m.Port) {
			ports = append(ports, m.Port)
		}
	}
	if len(ports) != 1 {
		return ""
	}
	n.because = append(n.because, portSubject(ports[0]))
	for _, s := range last(f.listenersOn(ports[0]), 1) {
		n.Title += fmt.Sprintf("; its upstream is %s%s on port %d", likely(len(logged) == 0), f.listenerOf(s), ports[0])
		if s.PID != 0 {
			service = owner(f.process(s.PID))
			n.because = append(n.because, processSubject(s.PID), unitSubject(service))
		}
	}
	return service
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
