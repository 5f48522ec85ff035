package diagnose

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs/stamp"
	"github.com/auscult/auscult/internal/measure"
)

// focusRules say what was seen of the thing asked about. They come last, so a fault in it takes their place.
func focusRules() []Rule {
	return []Rule{
		{"focus.unit", "The state of the `unit` asked about, when no rule finds a fault in it.", focusUnit},
		{"focus.port", "Who listens on the `port` asked about, when no rule finds a fault in it.", focusPort},
		{"focus.path", "The owner, mode and file system of the `path` asked about, when no rule finds a fault in it.", focusPath},
	}
}

// focusLines is the journal of the unit asked about, which others may have crowded out of the recent lines.
func (f *Facts) focusLines() []Line {
	if f.Focus.Unit == "" {
		return nil
	}
	return f.excerpt(Excerpt{Unit: f.Focus.Unit, Limit: 300}, time.Hour)
}

func focusUnit(f *Facts) []Finding {
	if f.Focus.Unit == "" {
		return nil
	}
	u, ok := f.Unit(f.Focus.Unit)
	if !ok {
		return nil
	}
	n := &Finding{Severity: Info, Culprit: u.Name, about: unitSubject(f.Focus.Unit), role: fallback}
	n.Title = fmt.Sprintf("%s is %s (%s), and no fault was found in it", u.Name, u.Active, u.Sub)
	if !u.Changed.IsZero() {
		n.note("unit", "so since %s; restarted %d times", f.clock(u.Changed), u.Restarts)
	}
	for _, g := range f.groups() {
		if g.Name == u.Name && g.Memory != nil && g.Tasks != nil {
			n.note("use", "%s of memory, %s", size(held(g.Memory)), measure.Count(int(g.Tasks.Used), "task", "tasks"))
		}
	}
	var addresses []string
	for _, s := range f.listeners() {
		if s.PID != 0 && serviceOf(f.process(s.PID)) == u.Name {
			addresses = append(addresses, s.Protocol+" "+s.Local.String())
		}
	}
	if len(addresses) > 0 {
		n.note("listens", "%s", some(addresses, 6))
	}
	warnings := slices.DeleteFunc(slices.Clone(f.focusLines()), func(l Line) bool { return l.Level < stamp.Warning })
	return []Finding{*n.quote(warnings[max(len(warnings)-3, 0):]...).call("service_status", "unit", u.Name).call("log_summary", "unit", u.Name)}
}

func focusPort(f *Facts) []Finding {
	if f.Port == 0 {
		return nil
	}
	n := &Finding{Severity: Info, Culprit: strconv.Itoa(f.Port), about: portSubject(f.Port), role: fallback}
	for _, s := range f.listeners() {
		if int(s.Local.Port()) == f.Port {
			n.Title = fmt.Sprintf("%s listens on port %d, and no fault was found in it", f.listenerOf(s), f.Port)
			n.note("socket", "%s %s, %d waiting", s.Protocol, s.Local, s.Received)
		}
	}
	if n.Title == "" {
		return nil
	}
	return []Finding{*n.call("socket_list", "port", n.Culprit)}
}

func focusPath(f *Facts) []Finding {
	if f.Path == "" {
		return nil
	}
	steps := f.steps(f.Path)
	if len(steps) == 0 {
		return nil
	}
	last := steps[len(steps)-1]
	n := &Finding{Severity: Info, Culprit: f.Path, about: pathSubject(f.Path), role: fallback}
	switch {
	case f.missing(f.Path):
		n.Severity, n.Title = Warning, f.Path+" does not exist; "+last.Path+" does"
		n.Remedy = "create or restore it, or correct the path"
	case last.Path != f.Path:
		n.Title = f.Path + " cannot be seen below " + last.Path
	default:
		n.Title = fmt.Sprintf("%s is a %s, and no fault was found in it", f.Path, host.Kind(last.Mode))
	}
	for _, step := range steps {
		if step.Path == last.Path || !stranger().may(step, mayExecute) {
			n.note("mode", "%s", f.describe(step))
		}
	}
	if mount, _ := f.mountOf(f.Path); mount.ReadOnly() {
		n.note("mount", "%s is mounted read-only", mount.Path)
	}
	if fs := f.fileSystemOf(f.Path); fs.Size > 0 {
		n.noteSpace(fs)
	}
	if p := f.holderOf(f.Path); p != nil {
		n.note("holder", "%s has it open", who(p))
	}
	if last.Path == f.Path && last.Mode.IsDir() {
		fill, _ := f.Fill(f.Path)
		n.note("holds", "%s in %s", size(fill.Used), measure.Count(fill.Entries, "entry", "entries"))
		if largest, ok := filler(fill); ok {
			n.note("largest", "%s, %s", largest.Path, size(largest.Used))
		}
	}
	return []Finding{*n.callList(f, f.Path)}
}

// asked lists the subjects that the caller named, with what stands behind them.
func (f *Facts) asked() (all []subject) {
	if f.Focus.Unit != "" {
		all = append(all, unitSubject(f.Focus.Unit))
	}
	if f.Port != 0 {
		all = append(all, portSubject(f.Port))
		for _, s := range f.listeners() {
			if int(s.Local.Port()) == f.Port && s.PID > 1 {
				all = append(all, unitSubject(owner(f.process(s.PID))))
			}
		}
	}
	if f.Path != "" {
		all = append(append(all, pathSubject(f.Path), spaceSubject(f.fileSystemOf(f.Path).Path)), f.mountsAbove(f.Path)...)
	}
	return all
}

// concerns reports whether a finding touches what the caller asked about.
func (f *Facts) concerns(n Finding) bool {
	return f.during(n.at) || f.Focus.Unit != "" && n.Culprit == f.Focus.Unit || f.Path != "" && linux.Within(n.Culprit, f.Path) ||
		slices.ContainsFunc(f.asked(), func(s subject) bool {
			return s == n.about || slices.Contains(n.breaks, s) || slices.Contains(n.concerns, s)
		})
}
