package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/logs/stamp"
)

// grumble is what one running service has been logging.
type grumble struct {
	unit  string
	count int
	// thrown is the exception that followed last, if one did.
	first, last, thrown Line
}

// harmless recognises the errors of any healthy server: requests that are too many, not allowed or for no file, and
// refusals at a port that listens again, as after a deploy.
func (f *Facts) harmless(l Line) bool {
	if l.Errno == errRefused {
		return slices.ContainsFunc(f.destinations(l.Text), f.listens)
	}
	byNginx := strings.Contains(l.Text, ", client: ") && strings.Contains(l.Text, ", request: ")
	return byNginx && (l.Errno == errMissing && !connects(l) || strings.Contains(l.Text, "limiting ") || groundsIn(l).status != 0)
}

// runningLines is what the running services have logged since they started, but for the harmless. sshd is left
// out, since strangers provoke its errors.
func (f *Facts) runningLines() []Line {
	return f.memos.running.get(f, func() (lines []Line) {
		running := map[string]time.Time{}
		for _, u := range f.units() {
			if u.Sub == "running" && u.Type() == "service" && u.Name != "ssh.service" && u.Name != "sshd.service" {
				running[u.Name] = u.Started
			}
		}
		for _, l := range f.recentLines() {
			if started, runs := running[l.Unit]; runs && !l.fromManager() && !l.Time.Before(started) && !f.harmless(l) {
				lines = append(lines, l)
			}
		}
		return lines
	})
}

// grumbles lists the running services that logged at a level since a time, the loudest first.
func (f *Facts) grumbles(level stamp.Level, since time.Time) (all []grumble) {
	opened := map[string]time.Time{}
	for _, l := range f.runningLines() {
		if l.Time.Before(since) {
			continue
		}
		// An exception that no warning or error announced was not caught. Those of one trace come together.
		uncaught := l.Throws && l.Time.Sub(opened[l.Unit]) > 100*time.Millisecond
		if uncaught || l.reaches(stamp.Warning) {
			opened[l.Unit] = l.Time
		}
		i := slices.IndexFunc(all, func(g grumble) bool { return g.unit == l.Unit })
		switch counts := uncaught || l.reaches(level); {
		case counts && i < 0:
			all = append(all, grumble{unit: l.Unit, count: 1, first: l, last: l})
		case counts && l.echoes(all[i].last):
			all[i].count++
		case counts:
			all[i].count, all[i].last, all[i].thrown = all[i].count+1, l, Line{}
		case l.Throws && i >= 0:
			all[i].thrown = l
		}
	}
	slices.SortStableFunc(all, func(a, b grumble) int { return b.count - a.count })
	return all
}

func (n *Finding) quoteGrumble(g grumble) *Finding {
	if n.quote(g.last, g.thrown); g.last.Source == "journal" {
		return n.call("log_summary", "unit", g.unit)
	}
	return n.call("log_summary", "path", g.last.Source)
}

// repeatedErrors keeps a service that fails its work from hiding behind "no fault found". Many healthy ones
// log errors all day, so it is only info. What the caller asks about is loggedErrors' to tell.
func repeatedErrors(f *Facts) (found []Finding) {
	const fewest, most = 5, 3
	if f.past() {
		return nil
	}
	for _, g := range f.grumbles(stamp.Error, f.Now.Add(-recently)) {
		if g.count < fewest || len(found) == most {
			break
		}
		n := &Finding{Severity: Info, Culprit: g.unit, concerns: []subject{unitSubject(g.unit)}, role: spare}
		n.Title = fmt.Sprintf("%s logged %d errors from %s to %s", g.unit, g.count, f.clock(g.first.Time), f.clock(g.last.Time))
		found = append(found, *n.quoteGrumble(g))
	}
	return found
}
