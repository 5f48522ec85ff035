package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/stamp"
)

// Plight is how a unit is in trouble.
type Plight int

const (
	// failed has stopped, and stays so.
	failed Plight = iota
	// looping fails and is restarted, over and over.
	looping
	// past failed in the period asked about, and has been started or reset since.
	past
	// complaining runs, but logs errors. That alone is no finding: a rule must confirm it from the host's state.
	complaining
)

// Trouble is a unit that needs explaining, with what it said.
type Trouble struct {
	// Unit has only a name if the lines come from a program outside any service.
	linux.Unit
	Settings linux.UnitSettings
	Plight   Plight
	At       time.Time
	// Lines are those of the run that failed, oldest first, systemd's among them.
	Lines []Line
}

// troubles lists what needs explaining. It is empty until the units and their lines are known.
func (f *Facts) troubles() []*Trouble {
	return f.memos.troubles.get(f, func() (all []*Trouble) {
		if !f.settled(func() { all = f.findTroubles() }) {
			return nil
		}
		return all
	})
}

// mostTroubles bounds the units whose logs are read when a great many fail together.
const mostTroubles = 24

func (f *Facts) findTroubles() (all []*Trouble) {
	for _, u := range f.units() {
		t := &Trouble{Unit: u, At: u.Changed}
		switch {
		case u.Active == "failed":
		case f.loops(u):
			t.Plight = looping
		default:
			continue
		}
		all = append(all, t)
	}
	all = append(all, f.pastFailures(all)...)
	all = slices.DeleteFunc(all, func(t *Trouble) bool { return f.checksContainer(t.Name) })
	slices.SortStableFunc(all, func(a, b *Trouble) int { return b.At.Compare(a.At) })
	for _, t := range all[:min(len(all), mostTroubles)] {
		excerpt := Excerpt{Unit: t.Name, Limit: 150}
		if t.Plight == past {
			excerpt.Until = t.At
		}
		if f.settled(func() {
			lines, _ := f.Journal(excerpt)
			t.takeFailedRun(lines)
			t.Settings, _ = f.UnitSettings(t.Name)
			f.unitText(t.Unit)
		}) {
			t.Lines = slices.Concat(t.Lines, f.strays(t), f.ownLogs(t))
		}
	}
	return append(all, f.complaints(all)...)
}

// pastFailures lists the units that failed in the period asked about, each at its first failure.
func (f *Facts) pastFailures(present []*Trouble) (all []*Trouble) {
	if !f.past() {
		return nil
	}
	for _, l := range f.managerLines() {
		same := func(t *Trouble) bool { return t.Name == l.Unit }
		if l.Fields["UNIT_RESULT"] == "" || slices.ContainsFunc(all, same) {
			continue
		}
		u, _ := f.Unit(l.Unit)
		u.Name, u.Result, u.Exit, u.Restarts = l.Unit, "", linux.Exit{}, 0
		if i := slices.IndexFunc(present, same); i < 0 {
			all = append(all, &Trouble{Unit: u, Plight: past, At: l.Time})
		} else if !f.during(present[i].At) {
			*present[i] = Trouble{Unit: u, Plight: past, At: l.Time}
		}
	}
	return all
}

// strays are the lines of processes that ended before journald could tell whose they were: those of the
// unit's main process, and those under its name.
func (f *Facts) strays(t *Trouble) (all []Line) {
	since, until, ended := t.LastRunSpan()
	if ended && t.Plight != past && len(t.Lines) > 0 && !slices.ContainsFunc(t.Lines, func(l Line) bool { return l.PID == t.LastPID }) {
		lines, _ := f.Journal(Excerpt{Match: "_PID=" + strconv.Itoa(t.LastPID), Since: since, Until: until, Limit: 50})
		all = slices.DeleteFunc(slices.Clone(lines), func(l Line) bool { return l.Unit != "" })
	}
	main := len(all) > 0
	for _, l := range f.journalLines() {
		if l.Unit == "" && l.Program == stem(t.Name) && t.At.Sub(l.Time).Abs() < 5*time.Second && (!main || l.PID != t.LastPID) {
			all = append(all, l)
		}
	}
	return all
}

// loops tells a crash loop from a worker that ends well and is restarted, and from crashes long ago.
func (f *Facts) loops(u linux.Unit) bool {
	if u.Sub == "auto-restart" && u.Result != "success" {
		return true
	}
	if u.Restarts == 0 || u.Active == "inactive" || f.Now.Sub(u.Changed) > recently {
		return false
	}
	failures, seen := 0, false
	for _, l := range f.managerLines() {
		if seen = true; l.Unit == u.Name && l.Fields["UNIT_RESULT"] != "" && f.Now.Sub(l.Time) < 3*recently {
			failures++
		}
	}
	return failures >= 2 || !seen && f.Self.UID != 0 && u.Restarts >= 3 && f.Now.Sub(u.Changed) < time.Minute
}

// takeFailedRun keeps the lines of the last run that failed, and how it ended if a new run has begun.
func (t *Trouble) takeFailedRun(lines []Line) {
	run := t.Invocation
	for _, l := range slices.Backward(lines) {
		if l.fromManager() && l.Fields["UNIT_RESULT"] != "" {
			run, t.At = l.Invocation, l.Time
			if t.Result == "success" || t.Result == "" {
				t.Result = l.Fields["UNIT_RESULT"]
			}
			break
		}
	}
	first := slices.IndexFunc(lines, func(l Line) bool { return l.Invocation == run })
	// A quick process is heard before systemd says that it started, and may be gone before its run is looked up.
	for first > 0 && lines[first-1].Invocation == "" && !lines[first-1].fromManager() && lines[first].Time.Sub(lines[first-1].Time) < 5*time.Second {
		first--
	}
	for _, l := range lines[max(first, 0):] {
		if l.Invocation != run && l.Invocation != "" {
			continue
		}
		t.Lines = append(t.Lines, l)
		if status, _ := strconv.Atoi(l.Fields["EXIT_STATUS"]); status != 0 && l.fromManager() && !t.Exit.Failed() {
			t.Exit = linux.ExitOf(l.Fields["EXIT_CODE"], status)
		}
	}
}

// lastWords leaves out what a service logged long before it ended, which is not why it did.
func (t *Trouble) lastWords() []Line {
	return slices.DeleteFunc(slices.Clone(t.Lines), func(l Line) bool { return !t.ended(l) })
}

func (t *Trouble) ended(l Line) bool {
	return t.Plight == complaining || t.At.Sub(l.Time) < 2*time.Minute
}

// said finds the last line that reports one of these errors. A file that a program says it can do without
// does not count, nor one that it only warned of before a graver error.
func (t *Trouble) said(kinds ...Errno) (Line, bool) {
	overtaken := false
	for _, l := range slices.Backward(t.Lines) {
		if slices.Contains(kinds, l.Errno) && t.ended(l) {
			text := strings.ToLower(l.Text)
			shrugs := containsAny(text, "ignor", "skipping", "using default", "optional", "falling back", "continuing") ||
				overtaken && t.Plight != complaining && containsAny(text, "warn", "notice", "info")
			if !shrugs || l.Errno != errMissing && l.Errno != errDenied && l.Errno != errReadOnly {
				return l, true
			}
		}
		overtaken = overtaken || !l.fromManager() && (l.Errno != noErrno || l.Level >= stamp.Error)
	}
	return Line{}, false
}

// paths lists the files that a unit's log and commands name, apart from its programs.
func (t *Trouble) paths() (all []string) {
	for _, l := range slices.Backward(t.Lines) {
		if !l.Continues && !l.fromManager() {
			all = append(all, l.paths("")...)
		}
	}
	for _, c := range t.Settings.Commands {
		all = append(all, pathsIn(strings.TrimPrefix(c.Line, c.Path), "")...)
	}
	if dir := t.workingDirectory(); dir != "" {
		all = append(all, dir)
	}
	return all
}

// telling picks the lines that best say what went wrong: the first error and the last ones, or else the last words.
func (t *Trouble) telling(most int) []Line {
	var own, grave []Line
	for i, l := range t.Lines {
		if i > 0 && l.echoes(t.Lines[i-1]) {
			continue
		}
		repeats := slices.ContainsFunc(own, func(o Line) bool { return o.Text == l.Text })
		if l.fromManager() && (l.Errno == noErrno || len(own) > 0) || l.Continues || l.Text == "" || repeats || strings.HasPrefix(l.Text, "Traceback (") {
			continue
		}
		if own = append(own, l); (l.Level >= stamp.Error || l.Throws || l.Errno != noErrno && l.Level != stamp.Warning) && t.ended(l) {
			grave = append(grave, l)
		}
	}
	switch {
	case len(grave) == 0:
		return own[max(len(own)-most, 0):]
	case len(grave) > most:
		return append(grave[:1], grave[len(grave)-most+1:]...)
	case len(grave) < most && own[len(own)-1].Text != grave[len(grave)-1].Text:
		return append(grave, own[len(own)-1])
	}
	return grave
}

// outcome words the plight: "db.service failed at 14:02:11 UTC".
func (f *Facts) outcome(t *Trouble) string {
	switch {
	case t.Plight == complaining:
		return t.Name + " logs errors"
	case t.Plight == looping && t.Result == "success":
		return t.Name + " keeps restarting, and how it ends could not be seen"
	case t.Plight == looping:
		return t.Name + " keeps crashing"
	case t.At.IsZero():
		return t.Name + " failed"
	}
	return t.Name + " failed at " + f.clock(t.At)
}

// ending words how the failed run ended.
func (t *Trouble) ending() string {
	text := "result " + cmp.Or(t.Result, "unknown")
	if t.Exit.Failed() {
		text = "it " + t.Exit.String() + "; " + text
	}
	if t.Restarts > 0 {
		text += fmt.Sprintf("; restarted %d times", t.Restarts)
	}
	return text
}

func (f *Facts) gravity(t *Trouble) Severity {
	const forgotten = 7 * 24 * time.Hour
	job := t.ServiceType == "oneshot" || t.Type() == "scope" || t.FileState == "transient"
	switch {
	case t.Plight == looping && t.Result == "success":
		return Info
	case t.Plight == complaining, t.Plight == past:
		return Warning
	case !t.At.IsZero() && f.Now.Sub(t.At) > forgotten && len(t.TriggeredBy) == 0 && (job || t.FileState != "enabled"):
		return Info
	case job && (len(t.TriggeredBy) > 0 || t.Type() == "scope"):
		return Warning
	}
	return Critical
}

// explain starts the finding that says why a unit is in trouble, quoting the lines that show it.
func (f *Facts) explain(t *Trouble, culprit, why string, lines ...Line) *Finding {
	n := &Finding{Severity: f.gravity(t), Title: f.outcome(t) + ": " + why, Culprit: culprit, about: unitSubject(t.Name), at: t.At}
	if t.Plight != complaining {
		n.note("unit", "%s", t.ending())
	}
	if i := slices.IndexFunc(t.TriggeredBy, func(name string) bool { return strings.HasSuffix(name, ".timer") }); i >= 0 && t.Plight == failed {
		n.note("timer", "%s runs it, and its last run failed", t.TriggeredBy[i])
	}
	n.quote(lines...).breaks = f.servedBy(t)
	if t.Load != "" {
		n.call("service_status", "unit", t.Name)
	}
	return n
}
