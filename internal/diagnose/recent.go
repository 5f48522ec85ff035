package diagnose

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/stamp"
	"github.com/auscult/auscult/internal/tool"
)

// recently is how long an error in a log counts as present.
const recently = 10 * time.Minute

// units gives the state of the units worth a look: those that run or failed, and those that should run.
// Asking systemd about every unit would take longer than all other checks together.
func (f *Facts) units() []linux.Unit {
	return f.memos.units.get(f, func() (units []linux.Unit) {
		const mostGroups = 40
		var list []linux.UnitSummary
		var boot linux.Unit
		var local []string
		if !f.settled(func() { list, _ = f.UnitList(); boot, _ = f.Unit("multi-user.target"); local = f.localUnits() }) || list == nil {
			return nil
		}
		var names, groups []string
		for _, u := range list {
			switch kind := u.Type(); {
			case u.Name == f.Focus.Unit:
			case u.Failed(), u.Load == "bad-setting", u.Load == "error", kind == "service" && u.Active != "inactive" && u.Sub != "exited",
				kind == "service" && u.Active == "inactive" && (u.Load == "masked" || slices.Contains(boot.Wants, u.Name)):
				names = append(names, u.Name)
			case (kind == "scope" || kind == "slice") && u.Active == "active":
				groups = append(groups, u.Name)
			}
		}
		if len(groups) <= mostGroups {
			names = append(names, groups...)
		}
		if f.Focus.Unit != "" {
			names = append(names, f.Focus.Unit)
		}
		for _, name := range local {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		for _, name := range names {
			if u, ok := f.Unit(name); ok {
				units = append(units, u)
			}
		}
		return units
	})
}

// localUnits names the units that the operator wrote. systemd forgets one that never came up.
func (f *Facts) localUnits() (names []string) {
	const most = 60
	files, _ := f.List("/etc/systemd/system/*")
	for _, file := range files {
		name := path.Base(file.Path)
		if ext := path.Ext(name); file.Mode.IsRegular() && (ext == ".service" || ext == ".timer") && !strings.Contains(name, "@.") && new(tool.Unit).UnmarshalText([]byte(name)) == nil {
			names = append(names, name)
		}
	}
	return names[:min(len(names), most)]
}

// period is what the caller asked about, or else the last while.
func (f *Facts) period(while time.Duration) (since, until time.Time) {
	switch {
	case !f.Since.IsZero():
		return f.Since, f.Until
	case f.past():
		return f.Until.Add(-time.Hour), f.Until
	}
	return f.Now.Add(-while), time.Time{}
}

// during reports whether a moment lies in a period that the caller asked about.
func (f *Facts) during(t time.Time) bool {
	since, until := f.period(0)
	return f.past() && !t.Before(since.Truncate(time.Second)) && (until.IsZero() || !t.After(until))
}

func (f *Facts) excerpt(e Excerpt, while time.Duration) []Line {
	e.Since, e.Until = f.period(while)
	lines, _ := f.Journal(e)
	return lines
}

// managerLines is what systemd has lately said went wrong.
func (f *Facts) managerLines() []Line {
	return f.excerpt(Excerpt{Match: "_PID=1", Priority: "warning", Limit: 300}, 24*time.Hour)
}

// kernelLines is what the kernel has lately said.
func (f *Facts) kernelLines() []Line {
	return f.excerpt(Excerpt{Match: "_TRANSPORT=kernel", Limit: 1000}, time.Hour)
}

func (f *Facts) journalLines() []Line {
	if f.past() {
		return f.excerpt(Excerpt{Limit: 10000}, 0)
	}
	return f.excerpt(Excerpt{Limit: 600}, recently)
}

// recentLines is what programs have just logged, to the journal and then to their own files.
func (f *Facts) recentLines() []Line {
	return f.memos.recent.get(f, func() []Line {
		lines := f.journalLines()
		if own := f.focusLines(); own != nil {
			lines = append(slices.DeleteFunc(slices.Clone(lines), func(l Line) bool { return l.Unit == f.Focus.Unit }), own...)
		}
		return slices.Concat(lines, f.fileLines())
	})
}

// complaints lists who, beside the units already in trouble, has just logged an error of a known kind.
func (f *Facts) complaints(known []*Trouble) (all []*Trouble) {
	byName := map[string]*Trouble{}
	for _, t := range known {
		byName[t.Name] = t
	}
	for _, l := range f.recentLines() {
		name, isService := l.Unit, strings.HasSuffix(l.Unit, ".service")
		if !isService {
			name = cmp.Or(l.Program, l.Source)
		}
		asked := f.past() || name == f.Focus.Unit
		// Someone has stopped the service since, so it needs nothing now.
		if t := byName[name]; t != nil && t.Plight == complaining && !asked && l.fromManager() && strings.HasPrefix(l.Text, "Stopped ") && t.Active == "inactive" {
			t.Lines = nil
		}
		if l.Errno == noErrno && (!asked || l.Level < stamp.Error && !l.Throws) || l.fromManager() || l.Program == "kernel" {
			continue
		}
		t := byName[name]
		if t == nil && len(all) < mostTroubles {
			t = &Trouble{Plight: complaining}
			if isService {
				t.Unit, _ = f.Unit(name)
				t.Settings, _ = f.UnitSettings(name)
			}
			t.Name, byName[name], all = name, t, append(all, t)
		}
		// What an earlier run of a service said is over.
		if t != nil && t.Plight == complaining && (f.past() || t.Active != "active" || !l.Time.Before(t.Started) && cmp.Or(l.Invocation, t.Invocation) == t.Invocation) {
			t.Lines, t.At = append(t.Lines, l), l.Time
		}
	}
	return slices.DeleteFunc(all, func(t *Trouble) bool { return len(t.Lines) == 0 })
}
