package diagnose

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
)

// rebuff is a server that keeps answering the same requests with one 4xx status. As a rule that is the clients' doing.
type rebuff struct {
	server, log       string
	requests, refused []Line
}

// grounds is why a setting made nginx turn a request away.
type grounds struct {
	status     int
	words, why string
}

// groundsIn reads a line of an error log. It gives the zero value for any other error.
func groundsIn(l Line) grounds {
	own, _, _ := strings.Cut(l.Text, ", client: ") // the rest is a stranger's
	for _, g := range []grounds{
		{413, "client intended to send too large", "their bodies exceed client_max_body_size"},
		{403, "access forbidden by rule", "a deny rule forbids them"},
		{403, "directory index of", "the directory has no index file"},
		{401, "password mismatch", "their password is not the one in auth_basic_user_file"},
		{401, "was not found in", "their user is not in auth_basic_user_file"},
	} {
		if strings.Contains(own, g.words) {
			return g
		}
	}
	return grounds{}
}

func (f *Facts) rebuffs() (all []rebuff) {
	if f.past() {
		return nil
	}
	for _, log := range f.accessLogs() {
		lines, _ := f.Tail(log)
		requests := f.lastRequests(lines)
		if refused := refusedAgain(requests); refused != nil {
			all = append(all, rebuff{cmp.Or(f.writerOf(log), log), log, requests, refused})
		}
	}
	return all
}

// refusedAgain picks the requests with the commonest 4xx status, unless they are few. A path counts if it was refused
// twice, which a scanner's is not, and has not been served since. 499 is a client that left.
func refusedAgain(requests []Line) (refused []Line) {
	const fewest = 5
	streaks := map[string][]Line{}
	for _, l := range requests {
		if l.Status < 400 {
			delete(streaks, l.Request)
		} else if l.Status < 499 {
			streaks[l.Request] = append(streaks[l.Request], l)
		}
	}
	byStatus := map[int][]Line{}
	for _, l := range requests {
		if streak := streaks[l.Request]; len(streak) > 1 && l.Status == streak[0].Status && !l.Time.Before(streak[0].Time) {
			if byStatus[l.Status] = append(byStatus[l.Status], l); len(byStatus[l.Status]) > len(refused) {
				refused = byStatus[l.Status]
			}
		}
	}
	if len(refused) < fewest || 10*len(refused) < len(requests) {
		return nil
	}
	return refused
}

func refusedRequests(f *Facts, r rebuff) *Finding {
	// One or two paths that go are a deleted record, or a page that was retired.
	const fewestLost = 3
	status := r.refused[0].Status
	n := &Finding{Severity: Info, Culprit: r.server, concerns: []subject{unitSubject(r.server)}, role: spare}
	n.Title = fmt.Sprintf("%s answered %d of its last %d requests with %d", r.server, len(r.refused), len(r.requests), status)
	n.Remedy = "if these are ordinary clients, look at what last changed in the server's settings or files"
	f.noteRequests(n, &outage{failures: r.refused})
	symptom, logged := n.Title, f.errorsOf(r.server, "request: ")
	reason := last(slices.DeleteFunc(slices.Clone(logged), func(l Line) bool { return groundsIn(l).status != status }), 1)
	for _, l := range reason {
		n.quote(l).Title += ": " + groundsIn(l).why
	}
	if 2*len(r.refused) > len(r.requests) {
		// An expired token or a spent quota stops one client on all its paths.
		if lost, until := f.servedBefore(r); lost >= fewestLost && status != 401 && status != 429 {
			n.note("before", "it served %d of these paths, until %s", lost, f.clock(until.Time)).Severity = Warning
		}
		if link, l, broken := f.brokenLinkIn(logged); broken && status == 404 {
			n.Severity, n.Culprit = Warning, link.Path
			n.Title += fmt.Sprintf(": %s is a link to %s, which does not exist", link.Path, link.Target)
			n.quote(l).callList(f, link.Path).Remedy = "restore what the link leads to, or point it at what should be served"
			n.concerns = append(n.concerns, pathSubject(link.Path))
		}
	}
	if n.Severity == Warning {
		n.role, n.at, n.symptom, n.because = 0, r.refused[0].Time, symptom, f.suspectsOf(r.server)
		if n.Culprit == r.server { // with no cause of its own, it is an effect of the server's other trouble
			n.about = unitSubject(r.server)
		}
	} else if len(reason) == 0 && !mostOf(len(r.refused), len(r.requests)) {
		return nil
	}
	return n.call("log_summary", "path", r.log, "since", "1h")
}

// servedBefore counts the refused paths that a longer run of the log shows as served, and gives the last such request.
func (f *Facts) servedBefore(r rebuff) (paths int, latest Line) {
	history, _ := f.History(r.log)
	served := map[string]bool{}
	for _, l := range requestsIn(history) {
		if l.Status < 300 && slices.ContainsFunc(r.refused, func(refused Line) bool { return refused.Request == l.Request }) {
			served[l.Request], latest = true, l
		}
	}
	return len(served), latest
}

// brokenLinkIn finds a link to nothing on the way to most of the files that a server logs as missing.
func (f *Facts) brokenLinkIn(logged []Line) (link host.Info, quoted Line, found bool) {
	const most = 5
	missed := last(slices.DeleteFunc(slices.Clone(logged), func(l Line) bool { return l.Errno != errMissing || connects(l) }), most)
	counts := map[string]int{}
	for _, l := range missed {
		own, _, _ := strings.Cut(l.Text, ", client: ")
		for _, name := range last(pathsIn(own, ""), 1) {
			way := append(host.Ancestors(name), name)
			i := slices.IndexFunc(way, f.missing)
			if i < 0 || host.IsGlob(way[i]) {
				continue
			}
			entries, _ := f.List(way[i])
			if len(entries) == 1 && entries[0].Mode&fs.ModeSymlink != 0 {
				if counts[way[i]]++; 2*counts[way[i]] > len(missed) {
					return entries[0], l, true
				}
			}
		}
	}
	return link, quoted, false
}
