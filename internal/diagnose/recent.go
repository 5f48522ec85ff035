package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/linux"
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
		if !f.settled(func() { list, _ = f.UnitList(); boot, _ = f.Unit("multi-user.target") }) {
			return nil
		}
		var names, groups []string
		for _, u := range list {
			switch kind := u.Type(); {
			case u.Name == f.Focus.Unit:
			case u.Failed(), kind == "service" && u.Active != "inactive" && u.Sub != "exited",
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
		for _, name := range names {
			if u, ok := f.Unit(name); ok {
				units = append(units, u)
			}
		}
		return units
	})
}

// managerLines is what systemd has lately said went wrong.
func (f *Facts) managerLines() []Line {
	lines, _ := f.Journal(Excerpt{Match: "_PID=1", Priority: "warning", Since: f.Now.Add(-24 * time.Hour), Limit: 300})
	return lines
}

// kernelLines is what the kernel has lately said went wrong.
func (f *Facts) kernelLines() []Line {
	lines, _ := f.Journal(Excerpt{Match: "_TRANSPORT=kernel", Since: f.Now.Add(-time.Hour), Limit: 1000})
	return lines
}

// recentLines is what programs have just logged.
func (f *Facts) recentLines() []Line {
	return f.memos.recent.get(f, func() []Line {
		lines, _ := f.Journal(Excerpt{Since: f.Now.Add(-recently), Limit: 600})
		return lines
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
		if l.Errno == noErrno || l.fromManager() || l.Program == "kernel" {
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
		if t != nil && t.Plight == complaining && (l.Invocation == "" || t.Active != "active" || l.Invocation == t.Invocation) {
			t.Lines, t.At = append(t.Lines, l), l.Time
		}
	}
	return slices.DeleteFunc(all, func(t *Trouble) bool { return len(t.Lines) == 0 })
}
