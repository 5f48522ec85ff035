package diagnose

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/stamp"
)

// How many of a log's last lines Tail and History hold.
const (
	TailLines    = 60
	HistoryLines = 1000
)

// outage is a server that has just failed many of its requests.
type outage struct {
	// log is "" if the server records its requests in the journal.
	server, log        string
	requests, failures []Line
	// limiting is its words on a rate limit. With no failures, that limit is all that is wrong.
	limiting []Line
	// history is a longer run of its requests, which is whole from historyStart.
	history      []Line
	historyStart time.Time
}

// accessLogs lists those that have just been written.
func (f *Facts) accessLogs() (logs []string) {
	const most = 4
	for _, file := range f.logFiles() {
		if len(logs) < most && strings.Contains(file.Path, "access") && f.Now.Sub(file.Modified) < recently {
			logs = append(logs, file.Path)
		}
	}
	return logs
}

// outages judges the access logs, and then the services that record requests in the journal.
func (f *Facts) outages() (all []*outage) {
	if f.past() {
		return nil
	}
	for _, log := range f.accessLogs() {
		if lines, _ := f.Tail(log); failedRequests(f.lastRequests(lines), false) != nil {
			all = append(all, f.outageOf(cmp.Or(f.writerOf(log), log), log, lines))
		}
	}
	recorded := map[string][]Line{}
	for _, l := range f.runningLines() {
		// Docker's lines are those of all its containers.
		if l.Access && l.Unit != "docker.service" {
			recorded[l.Unit] = append(recorded[l.Unit], l)
		}
	}
	for _, unit := range slices.Sorted(maps.Keys(recorded)) {
		told := func(o *outage) bool { return o.server == unit || f.upstreamOf(o).service == unit }
		if failedRequests(f.lastRequests(recorded[unit]), false) != nil && !slices.ContainsFunc(all, told) {
			all = append(all, f.outageOf(unit, "", recorded[unit]))
		}
	}
	return all
}

func (f *Facts) outageOf(server, log string, lines []Line) *outage {
	o := &outage{server: server, log: log, requests: f.lastRequests(lines)}
	if !f.settled(func() { o.limiting = f.errorsOf(server, "limiting ") }) {
		return o
	}
	if o.failures = failedRequests(o.requests, len(o.limiting) > 0); o.failures == nil {
		return o
	}
	if log == "" {
		lines = f.unitHistory(server)
	} else {
		lines, _ = f.History(log)
	}
	if o.history = requestsIn(lines); len(lines) == HistoryLines {
		o.historyStart = lines[0].Time
	}
	return o
}

func (f *Facts) unitHistory(name string) []Line {
	return f.excerpt(Excerpt{Unit: name, Limit: HistoryLines}, 24*time.Hour)
}

func requestsIn(lines []Line) []Line {
	return slices.DeleteFunc(slices.Clone(lines), func(l Line) bool { return l.Status == 0 })
}

func (f *Facts) lastRequests(lines []Line) []Line {
	return slices.DeleteFunc(last(requestsIn(lines), TailLines), func(l Line) bool { return f.Now.Sub(l.Time) > recently })
}

// errorsOf lists a service's recent errors that hold a word.
func (f *Facts) errorsOf(service, word string) (lines []Line) {
	for _, l := range f.recentLines() {
		if l.Unit == service && l.reaches(stamp.Error) && l.Status == 0 && strings.Contains(l.Text, word) {
			lines = append(lines, l)
		}
	}
	return lines
}

// serverFailed reports whether a request failed through the server's fault. One that limits rates answers 503 on purpose.
func (l Line) serverFailed(limiting bool) bool {
	return l.Status == 500 || l.Status == 502 || l.Status == 504 || l.Status == 503 && !limiting
}

// failedRequests picks the server's own failures from the recent requests, unless they are few, have stopped or are a scanner's.
func failedRequests(requests []Line, limiting bool) (failures []Line) {
	const fewest = 5
	mended, missing, failing := 0, 0, map[string]bool{}
	for _, l := range requests {
		switch {
		case l.serverFailed(limiting):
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

// usual is how many of TailLines requests failed before the recent ones. It is a median, so that an earlier outage does not count.
func (o *outage) usual() (failed int, known bool) {
	var counts []int
	for end := len(o.history) - len(o.requests); end >= TailLines; end -= TailLines {
		count := 0
		for _, l := range o.history[end-TailLines : end] {
			if l.serverFailed(len(o.limiting) > 0) {
				count++
			}
		}
		counts = append(counts, count)
	}
	if slices.Sort(counts); len(counts) == 0 {
		return 0, false
	}
	return counts[len(counts)/2], true
}

// steady reports whether under a tenth fail as a rule, and chance accounts for the recent excess.
func (o *outage) steady() bool {
	const deviations = 5
	usual, _ := o.usual()
	expected := float64(usual*len(o.requests)) / TailLines
	return 10*usual < TailLines && float64(len(o.failures)) <= expected+deviations*math.Sqrt(expected)
}

// upstream is where a proxy sent the requests that failed. Any part may be unknown.
type upstream struct {
	port     int
	listener []linux.Socket
	service  string
	// logged is the proxy's last error about it. Without one, it is the only upstream that the proxy has.
	logged []Line
}

func (f *Facts) upstreamOf(o *outage) (u upstream) {
	if o.failures == nil {
		return u
	}
	u.logged = last(slices.DeleteFunc(f.errorsOf(o.server, "upstream"), func(l Line) bool { return l.Time.Before(o.failures[0].Time.Add(-time.Minute)) }), 1)
	var ports []int
	for _, l := range u.logged {
		for _, d := range f.destinations(l.Text) {
			if f.isHere(d) && d.port != 0 {
				ports = append(ports, d.port)
			}
		}
	}
	if len(u.logged) == 0 {
		ports = f.proxiedPorts(o.server)
	}
	if len(ports) != 1 {
		return u
	}
	u.port, u.listener = ports[0], last(f.listenersOn(ports[0]), 1)
	if len(u.listener) > 0 && u.listener[0].PID != 0 {
		u.service = owner(f.process(u.listener[0].PID))
	}
	return u
}

// proxiedPorts lists the upstreams on this host that a server's settings name.
func (f *Facts) proxiedPorts(server string) (ports []int) {
	for _, m := range f.mentions(linux.UpstreamMention) {
		if namedAfter(m.File, server) && !slices.Contains(ports, m.Port) {
			ports = append(ports, m.Port)
		}
	}
	return ports
}
