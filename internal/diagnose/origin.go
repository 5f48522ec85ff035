package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/logs/stamp"
)

// refrain is one error that a service logs again and again, oldest first.
type refrain []Line

func (r refrain) latest() Line { return r[len(r)-1] }

const rootWeight = 2

// weight prefers an exception to the line that announces it. Java prints the root of a chain last, and Python first.
func (r refrain) weight() int {
	switch l := r.latest(); {
	case strings.HasPrefix(l.Text, "Caused by"):
		return rootWeight
	case l.Throws:
		return 1
	}
	return 0
}

// gist is a message without the words that differ from one request to the next.
func gist(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(text), func(word string) bool { return strings.ContainsAny(word, `0123456789/@="'`) }), " ")
}

// refrains groups the errors of the running services. A client that has hung up is an effect of slowness, not its cause.
func (f *Facts) refrains(since time.Time) (all []refrain) {
	index := map[[3]string]int{}
	for _, l := range f.runningLines() {
		if !l.reaches(stamp.Error) && !l.Throws || l.Status != 0 || l.Time.Before(since) || strings.Contains(strings.ToLower(l.Text), "broken pipe") {
			continue
		}
		key := [3]string{l.Unit, l.Source, gist(l.Text)}
		if _, seen := index[key]; !seen {
			index[key], all = len(all), append(all, nil)
		}
		all[index[key]] = append(all[index[key]], l)
	}
	return all
}

// inStep reports whether an error comes once for each failed request, and seldom otherwise.
// Less is seen of a service's log than of the requests, so failures outside its lines do not count against it.
func (o *outage) inStep(r refrain) bool {
	const fewest, slack = 5, 1500 * time.Millisecond // an access log has whole seconds
	if len(r) < fewest || o.failures[len(o.failures)-1].Time.Sub(r.latest().Time) > slack {
		return false
	}
	paired, during, unpaired := 0, 0, r
	for _, failure := range o.history {
		if !failure.serverFailed(len(o.limiting) > 0) {
			continue
		}
		if !failure.Time.Before(r[0].Time) && !failure.Time.After(r.latest().Time) {
			during++
		}
		for len(unpaired) > 0 && failure.Time.Sub(unpaired[0].Time) > slack {
			unpaired = unpaired[1:]
		}
		if len(unpaired) > 0 && unpaired[0].Time.Sub(failure.Time) <= slack {
			paired, unpaired = paired+1, unpaired[1:]
		}
	}
	return mostOf(paired, len(r)) && mostOf(len(r), during)
}

func mostOf(part, whole int) bool { return 5*part >= 4*whole }

// origins finds the errors that keep step with an outage: that of the service which handles the requests, and
// that of another server, such as a database, which it may call. Either is nil if there is none.
func (f *Facts) origins(o *outage) (handler, callee refrain) {
	const enough = 20 // nothing but time links a callee to the requests, so it must account for more of them
	if o.failures == nil || o.steady() {
		return nil, nil
	}
	handles, proxied := f.upstreamOf(o).service, f.proxiedPorts(o.server)
	if o.log == "" && len(proxied) == 0 {
		handles = o.server
	}
	better := func(old, r refrain) refrain {
		if old == nil || r[0].Unit == old[0].Unit && r.weight() >= min(old.weight()+1, rootWeight) {
			return r
		}
		return old
	}
	for _, r := range f.refrains(o.historyStart) {
		if !o.inStep(r) {
			continue
		}
		var listens, behindProxy bool
		for _, s := range f.listeners() {
			if s.Protocol == "tcp" && s.PID != 0 && serviceOf(f.process(s.PID)) == r[0].Unit {
				listens, behindProxy = true, behindProxy || slices.Contains(proxied, int(s.Local.Port()))
			}
		}
		switch unit := r[0].Unit; {
		case unit == handles, handles == "" && behindProxy:
			handler = better(handler, r)
		case !listens, behindProxy, unit == o.server, len(f.proxiedPorts(unit)) > 0: // a proxy in front suffers too
		case mostOf(len(r), min(len(o.failures), enough)):
			callee = better(callee, r)
		}
	}
	return handler, callee
}

// outageOrigins moves the blame for an outage from the server that reports it to the error that goes with it.
func outageOrigins(f *Facts) (found []Finding) {
	for _, o := range f.outages() {
		handler, callee := f.origins(o)
		var called []subject
		if callee != nil {
			caller := cmp.Or(f.upstreamOf(o).service, o.server)
			n := f.origin(o, callee, fmt.Sprintf("%s is likely why requests to %s fail:", callee[0].Unit, caller))
			found, called = append(found, *n), []subject{n.about}
		}
		if handler != nil {
			n := f.origin(o, handler, handler[0].Unit+" fails requests, likely with")
			n.because = append(n.because, called...)
			found = append(found, *n)
		}
	}
	return found
}

func (f *Facts) origin(o *outage, r refrain, title string) *Finding {
	unit := r[0].Unit
	n := &Finding{Severity: Warning, Culprit: unit, about: unitSubject(unit), breaks: []subject{o.subject()}, at: r[0].Time}
	n.Title = fmt.Sprintf(`%s "%s"`, title, clip(r.latest().Text, 200))
	n.because, n.Remedy = append([]subject{n.about}, f.suspectsOf(unit)...), "mend what that error reports; the lines around it may say more"
	n.note("in step", "it logged that %d times from %s to %s, as requests failed", len(r), f.clock(r[0].Time), f.clock(r.latest().Time))
	return f.noteRequests(n.quoteGrumble(grumble{unit: unit, last: r.latest()}), o)
}
