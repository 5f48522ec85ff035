package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/stamp"
)

func changeRules() []Rule {
	return []Rule{
		{"change.before_errors", "A service that ran without errors has logged three or more, the first within 10 minutes of a change to one of its files or packages. " +
			"A change that is not seen to be its own is info.", changesBeforeErrors},
	}
}

// onset is the first of a service's errors, after a time without any.
type onset struct {
	*Trouble
	first Line
	count int
	// calm is since when it is known to have run without one.
	calm time.Time
}

// onsets lists the services whose errors have a beginning.
func (f *Facts) onsets() (all []onset) {
	const fewest, mostUnits = 3, 6
	isError := func(l Line) bool { return l.reaches(stamp.Error) && !f.harmless(l) }
	counts := map[string]int{}
	var names []string
	units, _ := f.UnitList()
	for _, l := range f.recentLines() {
		if isError(l) && !l.fromManager() && strings.HasSuffix(l.Unit, ".service") {
			if counts[l.Unit]++; counts[l.Unit] == fewest && slices.ContainsFunc(units, func(u linux.UnitSummary) bool { return u.Name == l.Unit && u.Sub == "running" }) {
				names = append(names, l.Unit)
			}
		}
	}
	for _, name := range names[:min(len(names), mostUnits)] {
		t := &Trouble{Plight: complaining}
		t.Unit, _ = f.Unit(name)
		t.Settings, _ = f.UnitSettings(name)
		t.Lines = slices.Clone(f.unitHistory(name))
		cut := len(t.Lines) == HistoryLines
		for _, l := range f.recentLines() {
			if l.Unit == name && l.Source != "journal" {
				t.Lines = append(t.Lines, l)
			}
		}
		slices.SortStableFunc(t.Lines, func(a, b Line) int { return a.Time.Compare(b.Time) })
		// The errors of now reach back to the first pause of ten minutes.
		o := onset{Trouble: t}
		for _, l := range slices.Backward(t.Lines) {
			if isError(l) && o.count > 0 && o.first.Time.Sub(l.Time) > recently {
				break
			}
			if o.calm = l.Time; isError(l) && !l.fromManager() {
				o.first, o.count = l, o.count+1
			}
		}
		if !cut && !t.Started.IsZero() && t.Started.Before(o.calm) {
			o.calm = t.Started
		}
		if o.count >= fewest && o.first.Time.Truncate(time.Second).After(o.calm) {
			all = append(all, o)
		}
	}
	return all
}

// precedes reports whether a change fell between the calm and the first error. Its time is in whole seconds.
func (o onset) precedes(change time.Time) bool {
	return change.After(o.calm) && !change.After(o.first.Time) && o.first.Time.Sub(change) <= recently
}

func changesBeforeErrors(f *Facts) (found []Finding) {
	for _, o := range f.onsets() {
		what, at, own := f.changeBefore(o)
		if what == "" {
			continue
		}
		n := &Finding{Severity: Info, Culprit: what, at: o.first.Time, concerns: []subject{unitSubject(o.Name), pathSubject(what)}}
		if own {
			n.Severity, n.because = Warning, []subject{unitSubject(o.Name)}
		}
		n.Title = fmt.Sprintf("%s began to log errors at %s, likely from a change just before: %s", o.Name, f.clock(o.first.Time), what)
		n.symptom = fmt.Sprintf("the errors of %s began just after a change: %s", o.Name, what)
		n.note("change", "%s, at %s", what, f.clock(at)).note("errors", "%d since, and none from %s until then", o.count, f.clock(o.calm)).quote(o.first)
		n.Remedy = "review that change, and undo it if it was a mistake"
		found = append(found, *n.call("timeline", "since", at.Add(-time.Minute).Format(time.RFC3339)).call("log_summary", "unit", o.Name))
	}
	return found
}

// changeBefore finds the last change before an onset: to the service's own files or packages, or else any within a minute.
func (f *Facts) changeBefore(o onset) (what string, at time.Time, own bool) {
	consider := func(name string, when time.Time, its bool) {
		if o.precedes(when) && (its && !own || its == own && when.After(at)) && (its || o.first.Time.Sub(when) <= time.Minute) {
			what, at, own = name, when, its
		}
	}
	named := slices.Concat(o.files(), o.paths())
	for _, c := range o.Settings.Commands {
		named = append(named, c.Path)
	}
	for _, name := range named[:min(len(named), 40)] {
		// What it writes itself changes all the time.
		if !isLiveLog(name) && !hasAnyPrefix(name, "/var/", "/run/", "/tmp/", "/dev/", "/proc/") {
			if info, known := f.Stat(name); known && info.Mode.IsRegular() && info.Err == nil {
				consider(name, info.Modified, true)
			}
		}
	}
	c, _ := f.Configuration()
	var changed []host.Info
	for _, file := range c.Files {
		if o.precedes(file.Modified) && !hasAnyPrefix(file.Path, "/etc/systemd/", "/etc/.", "/etc/ld.so.cache", "/etc/passwd", "/etc/group", "/etc/shadow", "/etc/gshadow", "/etc/sub") {
			changed = append(changed, file)
		}
	}
	units, _ := f.UnitList()
	for _, file := range changed {
		// A restart that follows a change is how a person applies it.
		applied := slices.ContainsFunc(o.Lines, func(l Line) bool {
			return l.fromManager() && !l.Time.Before(file.Modified) && l.Time.Sub(file.Modified) < time.Minute && !l.Time.After(o.first.Time)
		})
		anothers := slices.ContainsFunc(units, func(u linux.UnitSummary) bool { return namedAfter(file.Path, u.Name) })
		if its := namedAfter(file.Path, o.Name); its || !anothers {
			consider(file.Path, file.Modified, its || len(changed) == 1 && (applied || o.first.Time.Sub(file.Modified) < 10*time.Second))
		}
	}
	runs, _ := f.PackageRuns(o.first.Time.Add(-recently).Truncate(time.Minute))
	for _, e := range runs {
		consider(e.Text, e.Time, strings.Contains(e.Text, family(o.Name)) || o.Started.After(e.Time))
	}
	return what, at, own
}
